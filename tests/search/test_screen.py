"""The right company, as the subject of the article."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rivalbrief.classify.features import later_sentences
from rivalbrief.domain.scope import Competitor
from rivalbrief.research.analysts.extractive import extract_findings
from rivalbrief.search.screen import Screen
from tests.support.reading import article, embedder, with_and_without_embeddings

RELAY = Competitor(name="Relay", description="Payments software")
DELMAR = Competitor(name="Delmar Industries, Inc.", ticker="DLM", domain="delmar.example")
NAMESAKE = "something else called"
FILLER = "The port was quiet for most of the week, and few ships came in. " * 10


def objection(competitor, title, text="", semantic=True, others=(), **more):
    screen, document = Screen(embedder(semantic), [competitor, *others]), article(title, text, **more)
    [relevance] = screen.assess(competitor, [document])
    return screen.veto(competitor, document) or (None if screen.keeps(relevance, 1) else relevance.reason)


@with_and_without_embeddings
@pytest.mark.parametrize("competitor", [RELAY, Competitor(name="Relay")], ids=["described", "bare"])
@pytest.mark.parametrize(
    ("title", "text", "reason"),
    [
        ("Relay race draws record crowd", "The relay race drew 4,000 runners on Saturday.", NAMESAKE),
        ("Relay Team Takes Gold at State Meet", "", NAMESAKE),
        (
            "Relay Therapeutics reports trial data",
            "Relay said its drug shrank tumours.",
            NAMESAKE,
        ),
        ("Tally raises $3M", "Tally, founded by a former Relay engineer, raised $3 million.", "in passing"),
        ("Former Relay engineer launches a payments startup", "", "in passing"),
    ],
)
def test_a_race_a_namesake_and_a_former_employer_are_not_the_company(
    competitor, semantic, title, text, reason
):
    assert reason in objection(competitor, title, text, semantic)


@with_and_without_embeddings
@pytest.mark.parametrize(
    "title",
    [
        "Relay raises $50M Series B",
        "RELAY CUTS 10 PCT OF STAFF",
        "Relay's CEO steps down",
        "Contoso to Buy Relay for $300 Million",
        "Payments startup Relay opens Toronto office",
        "Relay Payments launches instant payouts",
    ],
)
def test_an_ordinary_word_that_acts_as_a_company_is_the_company(semantic, title):
    assert objection(RELAY, title, semantic=semantic) is None


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Relay wins gold as sprinters break national record", ""),
        ("Relay reports breast cancer trial data", "Relay said its drug shrank tumours in most patients."),
        ("Relay raises $9M", "Relay, a maker of walkie-talkie radios for hotels, raised $9 million."),
    ],
)
def test_the_description_tells_namesakes_apart(title, text):
    assert NAMESAKE in objection(RELAY, title, text)


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("DELMAR <DLM> TO SELL UNIT", "Delmar\nIndustries Inc said it agreed to\nsell its tubing division."),
        ("Delmar lifts tube prices", ""),
        ("Former Harwick exec Mia Roth named Delmar CEO", ""),
        ("RAILWAY ORDERS 12 CRANES", "Harwick Rail said it ordered 12 Delmar Industries cranes."),
        ("TUBE MAKER SOLD", "Harwick Corp said it agreed to sell its tubing unit to Delmar Industries."),
        ("Steel rallies", "NEW YORK (AP) — Steelmaker Delmar said Tuesday it will raise prices by 8%."),
        ("RADIO ORDER PLACED", "Aerotech, a subsidiary of Delmar Industries, said it won an Army contract."),
        ("Regulators Rebuke Delmar Over Safety - The Daily Ledger", ""),
        ("The week in brief", f"{FILLER}On Friday, Delmar agreed to acquire Harwick for $40 million."),
    ],
)
def test_wire_copy_and_journalism(semantic, title, text):
    assert objection(DELMAR, title, text, semantic) is None


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Marathon returns", "The marathon returns on Sunday. The race is sponsored by Delmar."),
        ("Wall Street ends higher", "Stocks rose. Shares of Contoso, Delmar, Fabrikam and Harwick gained."),
        ("DOLLAR SEEN FALLING", "The dollar will fall, said Ann Ross, an economist at Delmar."),
        ("HARWICK SELLS NOTES", "Harwick is raising 100 mln dlrs in an offering underwritten by Delmar."),
        ("Contoso raises $5M to compete with Delmar", ""),
        ("Contoso hires Delmar executive as CFO", ""),
        ("Contoso launches a plug-in for Delmar Cloud", ""),
        ("Port report", f"{FILLER}Delmar acquired the quay in 2019."),
        ("Port report", f"{FILLER}\n\nAbout the Port\n\nDelmar said it is a tenant."),
        ("Harwick opens a mill | Delmar", ""),
        ("HARWICK ELECTS DIRECTOR", "Harwick said it elected Roy Vance, chairman of Delmar, to its board."),
        ("Five questions", "Whether you use Contoso, Delmar, Harwick or a rival, ask about price."),
        ("STOCKS CLOSE HIGHER", "Stocks rose in active trading. Delmar rose 1-1/4 to 44."),
        ("Harwick cuts jobs", "Harwick is laying off 200. Last month, Delmar cut 300 jobs."),
        ("Harwick cuts jobs", "Harwick is laying off 200.\n\nRead more: Delmar announces a new mill"),
    ],
)
def test_passing_mentions(title, text):
    assert objection(DELMAR, title, text)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("Nestlé S.A.", "Nestle to cut jobs"),
        ("Citroen", "CITROËN RECALLS VANS"),
        ("Hale & Pace Ltd", "Hale and Pace raises prices"),
        ("O'Hara Labs", "O’Hara Labs names a new chief"),
        ("International Paperboard Co", "INT'L PAPERBOARD RAISES PRICES"),
        ("Coca-Cola", "Coca Cola buys a bottler"),
        ("ノースウィンド", "ノースウィンドが新製品を発表"),
    ],
)
def test_spellings(name, title):
    assert objection(Competitor(name=name), title) is None


def test_a_short_form_of_ordinary_words_needs_the_full_name():
    summit = Competitor(name="Summit Freight")
    assert objection(summit, "Summit buys Tally", "Summit Freight has bought Tally.") is None
    assert "aliases" in objection(summit, "Summit opens in Geneva", "Leaders met on Monday.")


@with_and_without_embeddings
def test_a_name_that_the_text_uses_as_a_noun_is_an_ordinary_word(semantic):
    kestrel = Competitor(name="Kestrel", description="Dash cameras for truck fleets")
    bird = "A kestrel has returned to the town hall for the third spring."
    assert NAMESAKE in objection(kestrel, "Kestrel returns to nest on clock tower", bird, semantic)
    savings = "The retailer is trying to hit its target."
    assert objection(Competitor(name="Target"), "Target cuts 1,800 jobs", savings, semantic) is None


def test_a_shortened_name_gives_way_to_another_companys_full_name_or_ticker():
    text = "Delmar Care Centers Inc said it bought three homes."
    assert NAMESAKE in objection(DELMAR, "DELMAR BUYS NURSING HOMES", text)
    assert NAMESAKE in objection(DELMAR, "DELMAR <DBC> RAISES DIVIDEND")


@pytest.mark.parametrize(
    ("day", "stale"), [("March 4, 2025", True), ("Sept. 12, 2025", False), ("Sept. 16, 2024", False)]
)
def test_a_republished_story_is_known_by_its_dateline(day, stale):
    reason = objection(DELMAR, "Delmar buys Harwick", f"OMAHA, Neb., {day} -- Delmar has bought Harwick.")
    assert reason == ("A copy of an old story: its text is dated 2025-03-04." if stale else None)


def test_another_companys_ticker_is_no_name():
    assert objection(
        Competitor(name="Ford"), "Forward Labs (NASDAQ: FORD) buys a rival", "It pays in FORD stock."
    )


def test_exclude_rules_out_an_article_unless_the_domain_vouches_for_it():
    relay = Competitor(name="Relay", domain="relay.example", exclude=("baton",))
    assert "exclude" in objection(relay, "Relay drops baton")
    assert objection(relay, "Relay launches Baton", "See relay.example for prices.") is None


def test_a_longer_name_on_the_watchlist_belongs_to_that_company():
    other = Competitor(name="Delmar Harbour")
    assert "Delmar Harbour" in objection(
        Competitor(name="Delmar"), "Delmar Harbour buys a pier", others=[other]
    )
    assert objection(other, "Delmar Harbour buys a pier", others=[Competitor(name="Delmar")]) is None


def test_a_companys_own_newsroom_need_not_name_it():
    assert objection(RELAY, "We are cutting our fees", owner="Relay") is None
    assert objection(RELAY, "We are cutting our fees", owner="Tally")


def test_an_article_on_the_companys_own_domain_is_about_it():
    assert objection(DELMAR, "Background jobs now start twice as fast", site="blog.delmar.example") is None
    assert "Does not name" in objection(DELMAR, "Background jobs now start twice as fast")


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Thousands locked out as Delmar goes dark", ""),
        ("Sixty posts to vanish at Delmar", "Staff heard the news on Monday."),
        ("Buyout firm pounces on Delmar", "The takeover values the company at $700 million."),
        ("Delmar users face steeper bills", "Prices rise by a fifth in June."),
        ("CORVANE REJECTS DELMAR TAKEOVER BID", "Corvane said its board has turned down Delmar's offer."),
    ],
)
def test_the_company_need_not_be_the_subject_of_the_headline(semantic, title, text):
    assert objection(DELMAR, title, text, semantic) is None


@with_and_without_embeddings
@pytest.mark.parametrize(
    "title",
    [
        "Delmar named a top workplace for the third year",
        "Delmar to present at the Baird growth conference",
        "Why Delmar is poised to reshape the future of freight",
        "Birchwood Capital buys 4,210 shares of Delmar",
        "Delmar donates $10,000 to a local charity",
        "Delmar's best speaker is 40% off for Black Friday",
        "Delmar Tab review: nearly great",
    ],
)
def test_promotion_and_comment_are_set_aside(semantic, title):
    assert objection(DELMAR, title, semantic=semantic)


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("title", "text", "kept"),
    [
        ("v1.9.8", "What's Changed\n\nFix flaky test by @bob in #4400", False),
        ("Relay relay v3.2.1", "chore: update lockfile, fix typo in docs", False),
        ("v2.0.0", "Breaking changes\n\nThe licence changes from Apache-2.0 to BUSL-1.1", True),
        ("Scheduled maintenance", "Completed - The scheduled maintenance has been completed.", False),
        ("Elevated API errors in EU region", "Investigating - We are investigating error rates.", True),
        ("8-K - Current report", "Item 2.05: Costs Associated with Exit or Disposal Activities", True),
        ("How we think about caching", "", False),
        ("Statement on the US government directive to suspend access to Fabrik 5", "", True),
    ],
)
def test_a_companys_own_routine_is_set_aside(semantic, title, text, kept):
    assert (objection(RELAY, title, text, semantic, owner="Relay") is None) == kept


@pytest.mark.parametrize(
    ("name", "title", "text"),
    [
        (
            "Lumiva",
            "Lumivan toimitusjohtaja eroaa",
            "Ohjelmistoyhtiö Lumivan toimitusjohtaja jättää tehtävänsä.",
        ),
        (
            "Nordbrück",
            "Nordbrueck streicht 400 Stellen",
            "Der Maschinenbauer Nordbrueck streicht 400 Stellen.",
        ),
    ],
)
def test_a_name_with_a_case_ending_or_a_transcribed_letter(name, title, text):
    assert objection(Competitor(name=name), title, text) is None


@with_and_without_embeddings
def test_a_regulators_approval_of_the_companys_deal(semantic):
    text = "The regulator gave final approval to Corvane Group's $250 million acquisition of Sunway Airlines."
    assert objection(Competitor(name="Corvane"), "U.S. OKAYS CORVANE SUNWAY PURCHASE", text, semantic) is None


def test_a_longer_english_word_is_no_inflected_name():
    assert objection(Competitor(name="Intel"), "Intellum and Workato partner on learning software")


def test_another_embedding_model_is_not_fed_to_the_fitted_weights():
    class Shuffled:
        name = "shuffled"

        def embed(self, texts):
            return embedder().embed(texts)[:, ::-1]

    documents = [article("Delmar lifts tube prices")]
    assert Screen(Shuffled(), []).assess(DELMAR, documents) == Screen(None, []).assess(DELMAR, documents)


PIECES = st.sampled_from(
    ["Relay", "RELAY", " ", "\n", "\n\n", ". ", ", ", "(", ")", " - ", "said", "Inc.", "é", "’s"]
)
TEXTS = st.lists(PIECES | st.text(max_size=4), max_size=25).map("".join)


@given(name=st.just("Relay") | st.text(min_size=1, max_size=8), title=TEXTS, text=TEXTS)
def test_any_text_is_judged_and_quoted_exactly(name, title, text):
    competitor, document = Competitor(name=name), article(title, text)
    assert objection(competitor, title, text, semantic=False) != ""
    for finding in extract_findings(competitor, document):
        assert finding.quote in document.content
        assert finding.headline in document.content


def test_a_short_form_that_is_an_ordinary_word_carries_no_sentence_of_a_round_up():
    miner = Competitor(name="Copper Ridge Metals", description="Mine developer")
    text = f"{FILLER}Copper has raised its price to $9,000 a tonne. Copper Ridge Metals holds claims there."
    assert "Copper has raised" not in " ".join(later_sentences(miner, article("Gold climbs again", text)))
