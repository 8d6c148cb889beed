"""Finds the week's stories that are no watched rival's move: those on our priorities, and those that name us.

They are screened, read and checked as a rival's articles are, with whoever heads the article as the subject.
"""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from rivalbrief.classify.company_names import is_site_of, key_of
from rivalbrief.classify.features import is_headed_by, mentions_in
from rivalbrief.classify.relevance import Relevance
from rivalbrief.domain.news import MAJOR_WEIGHT, Event, Evidence
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.unwatched import MarketStory
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.state import ResearchState
from rivalbrief.research.unwatched.market import Market, MarketArticle
from rivalbrief.search.screen import ABOUT, BUSY, BUSY_BAR, bar
from rivalbrief.stories.merging import unreported_stories
from rivalbrief.stories.ranking import importance
from rivalbrief.stories.top import topics_touched
from rivalbrief.text.hosts import host_of
from rivalbrief.text.names import find_mentions
from rivalbrief.text.sentences import sentence_at, story_end
from rivalbrief.text.words import content_words, is_ordinary

MOST_NAMING_US, MOST_IN_PASSING, MOST_ON_PRIORITIES = 3, 1, 3  # articles that are read
MOST_TRIED = 60  # articles for our priorities
# The closeness from which a lead is on a priority without having its words. The priority is printed as the
# story's label, and at the bar that ranks rivals' moves, any story on batteries is on "sodium-ion batteries".
SAME_TOPIC = 1.35


class Lead(NamedTuple):
    """An article that passed the screen, with its subject and why it matters to us."""

    article: MarketArticle
    subject: Competitor
    relevance: Relevance
    priorities: tuple[str, ...] = ()
    names_us: Evidence | None = None
    in_passing: bool = False


def find_market_stories(
    market: Market, articles: Sequence[MarketArticle], window: Window, reported: Sequence[Event]
) -> list[MarketStory]:
    """Return the checked stories that name us, and then those on our priorities, the weightiest first.

    `reported` are the stories of earlier briefs, newest first. Raises `ServiceError` and `BudgetError`.
    """
    public = [article for article in articles if article.document.is_public]
    naming_us = _best_of_each_subject(market, _naming_us(market, public))
    prominent = [lead for lead in naming_us if not lead.in_passing]
    in_passing = [lead for lead in naming_us if lead.in_passing]
    stories: dict[str, MarketStory] = {}
    for leads in (
        [*prominent, *in_passing[:MOST_IN_PASSING]][:MOST_NAMING_US],
        _best_of_each_subject(market, _on_priorities(market, public))[:MOST_ON_PRIORITIES],
    ):
        for lead in leads:
            told = [*(story.event for story in stories.values()), *reported]
            if event := _read(market, lead, window, told):
                stories.setdefault(event.id, MarketStory(event=event, names_us=lead.names_us))
    return list(stories.values())


def _best_of_each_subject(market: Market, leads: Iterable[Lead]) -> list[Lead]:
    """Return one lead for each subject but us, the weightiest first and passing mentions last."""

    def rank(lead: Lead) -> tuple[bool, float]:
        return lead.in_passing, -lead.relevance.probability * importance(lead.relevance.weight, 1)

    best: dict[str, Lead] = {}
    for lead in sorted(leads, key=rank):
        is_ours = lead.subject == market.us
        best.setdefault(lead.article.document.id if is_ours else key_of(lead.subject.name), lead)
    return list(best.values())


def _naming_us(market: Market, articles: Sequence[MarketArticle]) -> Iterator[Lead]:
    """Yield the articles that report a development and name us, apart from our own posts.

    A mention is in passing unless it is in the lead, or in one sentence with the article's subject. Then it
    counts only in an article of our own market that is not on a watched rival, whose news has its own place.
    """
    if not (us := market.us):
        return
    for article in articles:
        document = article.document
        end = len(document.title) + 2 + story_end(document.text)
        mentions = [mention for mention in mentions_in(us, document) if mention.start < end]
        if not mentions or is_site_of(us.name, document.url):
            continue
        if mentions[0].spelling.common and not market.is_near(article):  # probably a namesake
            continue
        subject = us if is_headed_by(us, document) else _subject_of(article)
        sentences = [_sentence_at(article, mention.start) for mention in mentions]
        prominent = [
            sentence for sentence in sentences if sentence in article.lead or find_mentions(subject, sentence)
        ]
        if not prominent and (subject in article.known or not market.is_within(article)):
            continue
        if relevance := _as_development(market, article, subject, concerns_us=bool(prominent)):
            names_us = article.evidence((prominent or sentences)[0])
            yield Lead(article, subject, relevance, names_us=names_us, in_passing=not prominent)


def _sentence_at(article: MarketArticle, place: int) -> str:
    """Return the headline or the sentence at a place in an article's content."""
    document = article.document
    in_text = place - len(document.title) - 2
    return article.lead[0] if in_text < 0 else document.text[slice(*sentence_at(document.text, in_text))]


def _on_priorities(market: Market, articles: Sequence[MarketArticle]) -> Iterator[Lead]:
    """Yield the articles that report a development on a priority, and name no watched rival.

    One of a neighbouring market needs the priority as its topic. Only in our own does the type suffice, since
    "acquisitions" would otherwise bring in the news of every trade.
    """
    if not (priorities := market.company.priorities):
        return
    topic_words, trade_words = content_words(" ".join(priorities)), content_words(market.company.profile)

    def shared_words(article: MarketArticle) -> int:
        lead_words = content_words(" ".join(article.lead))
        return 2 * len(lead_words & topic_words) + len(lead_words & trade_words)

    unnamed = [article for article in articles if not article.known]
    for article in nlargest(MOST_TRIED, unnamed, shared_words):
        if not market.is_near(article):
            continue
        subject = _subject_of(article)
        if relevance := _as_development(market, article, subject):
            types = [relevance.type] if market.is_within(article) else []
            touched = topics_touched(priorities, article.lead, types, market.services.embedder, SAME_TOPIC)
            if touched:
                yield Lead(article, subject, relevance, touched)


def _subject_of(article: MarketArticle) -> Competitor:
    """Return whom an article is about: the first name in its headline, or else the site that published it."""
    document = article.document
    if watched := next((rival for rival in article.known if is_headed_by(rival, document)), None):
        return watched
    in_text = {sighting.name for sighting in article.sightings if not sighting.in_title}
    for sighting in article.sightings:
        name = sighting.name
        if sighting.in_title and (sighting.start or name in in_text or not is_ordinary(name)):
            return Competitor(
                name=name, domain=host_of(document.url) if is_site_of(name, document.url) else ""
            )
    return Competitor(name=host_of(document.url), domain=host_of(document.url))


def _as_development(
    market: Market, article: MarketArticle, subject: Competitor, concerns_us: bool = False
) -> Relevance | None:
    """Return an article's assessment if it passes the bar of a busy rival, which is the highest.

    A small move that concerns us still matters to us, so its low weight does not raise the bar.
    """
    screen = market.services.search.screen
    if screen.veto(subject, article.document):
        return None
    [relevance] = screen.assess(subject, [article.document])
    needed = min(bar(relevance, BUSY), BUSY_BAR) if concerns_us else bar(relevance, BUSY)
    passes = relevance.about >= ABOUT and relevance.probability >= needed
    is_minor = relevance.type == "other" and relevance.weight < MAJOR_WEIGHT
    return relevance if passes and not is_minor and article.is_safe else None


def _read(market: Market, lead: Lead, window: Window, told: Sequence[Event]) -> Event | None:
    """Have an analyst read a lead's article, and return its best checked story that has not been told."""
    services, document, subject = market.services, lead.article.document, lead.subject
    state = ResearchState(services, Assignment(competitor=subject, window=window))
    documents = state.search.documents = {document.id: document}
    checked = services.verifier.check(subject, state.read(document).findings, documents, window, state.model)
    history = [event for event in told if key_of(event.competitor) == key_of(subject.name)]
    events = unreported_stories(subject, checked.events, documents, history, services.embedder)
    return events[0].model_copy(update={"priorities": lead.priorities}) if events else None
