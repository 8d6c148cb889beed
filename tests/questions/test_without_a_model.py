"""Questions as people word them, answered with no chat model."""

import pytest

import rivalbrief
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.search.passages import Candidate, RivalText, without_boilerplate
from rivalbrief.search.ranking import keyword_scores
from rivalbrief.text.sentences import sentence_spans
from rivalbrief.text.words import stems
from tests.support.quillon import AS_OF, pricing_page
from tests.support.team import article

RAISED = "Fernbase, a vector database startup founded by former search engineers, has raised $60 million."
OFFER = "Quillon is offering 12 months free to any customer of ours who signs before 30 September."
RERANKER = "They also told Wyle that they will launch a reranker in October."


def ask(team, question):
    return rivalbrief.ask(team.root, question, AS_OF)


def quotes(answer):
    return [passage.quote for passage in answer.passages]


def tip(team, *paragraphs):
    headers = "From: bo@corvex.example\nSubject: heard on a call\nDate: Thu, 13 Aug 2026 15:12:00 +0000"
    team.write("notes/internal/tip.eml", "\n\n".join([headers, *paragraphs]))


@pytest.mark.parametrize(
    "question",
    ["Is anyone undercutting us on price?", "Is a rival beating us on price?", "who got cheaper lately?"],
)
def test_a_price_cut_is_found_however_it_is_asked_for(quillon, question):
    quillon.write("data/pages/quillon/pricing-2026-08-12.html", pricing_page("$19"))
    newest = ask(quillon, question).price_changes[0]
    assert (newest.before.amount, newest.after.amount) == (40, 19)


def test_the_price_of_another_product_is_no_answer(quillon):
    assert not ask(quillon, "How much does Quillon's Ledgermate cost?").prices


def test_a_company_that_is_not_watched_is_answered_from_the_archive(quillon):
    title = "Fernbase raises $60 million for an object-storage vector database"
    quillon.archive(article(RAISED, "2026-08-04", title=title), name="more.jsonl")
    for question in ("Who is Fernbase?", "How much money did Fernbase raise?"):
        answer = ask(quillon, question)
        assert answer.competitors == ("Fernbase",) and "$60 million" in quotes(answer)[0]
        assert "Fernbase is not on the watchlist" in answer.warnings[0]
    assert 'rivalbrief run "Globex"' in ask(quillon, "Who is Globex?").warnings[0]
    assert ask(quillon, "Who bought Stenwick?").passages[0].competitor == "Quillon"


def test_a_tip_is_read_past_its_first_paragraph(quillon):
    private, other = "My salary review is on Friday.", "Tarnwell will launch a reranker in May."
    tip(quillon, OFFER, RERANKER, "A Lisbon office opens in November.", private, other)
    assert quotes(ask(quillon, "When will Quillon launch a reranker?")) == [RERANKER]
    assert "November" in quotes(ask(quillon, "Is Quillon opening an office in Lisbon?"))[0]
    quillon.cli("battlecard", "Quillon", "--as-of", AS_OF)
    card = (quillon.root / "reports/battlecards/quillon/brief.md").read_text()
    assert "12 months free" in card and RERANKER in card and "salary" not in card and "in May" not in card


def test_our_own_open_questions_answer_nothing(quillon):
    asked = "Will Quillon launch a reranker?\n\nOpen questions:\n\n- Whether Quillon launches a reranker soon"
    quillon.write("notes/quillon.md", asked)
    assert not ask(quillon, "Will Quillon launch a reranker?").found


def test_the_newest_fact_leads(quillon):
    old, new = (
        f"Quillon has appointed {name} as its new chief executive." for name in ("Ann Ray", "Bo Lind")
    )
    quillon.archive(
        *(
            article(
                old, "2026-02-03", title="Quillon names Ann Ray as new CEO", url=f"https://{site}.example/a"
            )
            for site in ("one", "two", "three")
        ),
        article(new, "2026-08-03", title="Bo Lind takes over as CEO of Quillon"),
        name="more.jsonl",
    )
    assert "Bo Lind" in quotes(ask(quillon, "Who is Quillon's CEO?"))[0]


@pytest.mark.parametrize(
    "question",
    [
        "Whose cloud revenue grew faster in Q4?",
        "Did Quillon or Tarnwell report stronger cloud revenue momentum in Q4, and does it threaten us?",
    ],
)
def test_figures_are_found_whatever_else_the_question_says(quillon, question):
    quillon.write(
        "data/market/segments.csv",
        "Company,Period,Metric,Value\nQuillon,2025 Q4,Cloud revenue,3000000\n"
        "Tarnwell,2025 Q4,Cloud segment revenue,7000000\nTarnwell,2025 Q4,Customers,900\n",
    )
    figures = ask(quillon, question).figures
    assert {(figure.competitor, figure.value) for figure in figures} == {("Quillon", 3e6), ("Tarnwell", 7e6)}
    assert not ask(quillon, "Were Tarnwell's customers hit by an outage?").figures


def test_a_sites_boilerplate_is_no_candidate():
    advert, fact = "Tickets for our summit are on sale at a low price.", "Quillon is based in Leeds."
    news = "The price of the Pro plan rises in May."
    texts = [f"{news} {advert} {fact}", f"{advert} {fact}", f"{fact} {advert}"]
    articles = [
        RivalText(
            Competitor(name="Quillon"), Document(url=f"https://news.example/{n}", title=str(n), text=text)
        )
        for n, text in enumerate(texts)
    ]
    candidates = [
        Candidate(articles[0], (start + 3, end + 3), "0") for start, end in sentence_spans(texts[0])
    ]
    assert [candidate.quote for candidate in without_boilerplate(candidates, articles)] == [news, fact]


def test_keywords_match_whole_words_in_any_form():
    texts = ["New pricing for ads", "Prices rise", "Admit the caprice", "価格を改定"]
    both, one, neither, _ = keyword_scores(frozenset(stems("ads price")), texts)
    assert 1 > both > one > neither == 0
    assert keyword_scores(frozenset(stems("価格")), texts)[3] > 0
