"""Turns the parts of a report into the views that templates are given."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import PurePosixPath

from rivalbrief.domain.figures import Figure, Price, PriceChange, QueryResult
from rivalbrief.domain.news import EarlierEvent, Event, Evidence, Fact, Ground, Withheld
from rivalbrief.domain.report import Answer, CompetitorReport, Muted, Passage, Sentence
from rivalbrief.domain.scope import digest
from rivalbrief.report import charts, formatting, gaps, views
from rivalbrief.report.formatting import HEADLINE_WORDS, NAME_WORDS, QUOTE_WORDS, clip, type_row, web_address
from rivalbrief.report.output_folder import Links
from rivalbrief.stories.ranking import is_small
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line

FORMAT_NAMES = {"pptx": "Slides", "docx": "Word", "pdf": "PDF", "md": "Markdown"}
BEFORE_WORDS, READING_WORDS = 30, 45
GROUND_WORDS = 30


class Presenter:
    """Builds the views of one report, with links that are relative to one folder."""

    def __init__(self, links: Links) -> None:
        self.links, self.report = links, links.report
        rivals = self.report.competitors
        self._competitors = {rival.name: rival for rival in rivals}
        self._current = {event.id: event for rival in rivals for event in rival.events}
        self._known = {event.id: event for rival in rivals for event in rival.history} | self._current
        self._corrections = {
            event.previous.id: event
            for event in self._known.values()
            if event.previous and (event.novelty == "correction" or event.stage == "denied")
        }
        self._parties: dict[str, dict[str, None]] = defaultdict(dict)
        for event in self._current.values():
            self._parties[story_id(event)][event.competitor] = None
        self._commented = [event for event in self._current.values() if event.comment]

    def seen_from(self, base: str) -> "Presenter":
        """Return a presenter for a page elsewhere, from which the address `base` is the report's folder."""
        return Presenter(replace(self.links, base=base))

    @cached_property
    def about(self) -> views.About:
        """The view of the report as a whole: its dates, coverage, cost and files."""
        report, rivals = self.report, self.report.competitors
        has_prices = report.kind == "weekly" and any(rival.prices for rival in rivals)
        return views.About(
            kind=report.kind,
            audience=report.audience,
            company=clip(report.company, NAME_WORDS),
            as_of=report.as_of,
            start=report.window.start,
            end=report.window.end,
            span=formatting.span(report.window),
            researcher=formatting.researcher(report),
            sources=list(report.sources),
            competitors=len(rivals),
            moves=sum(len(rival.events) for rival in rivals),
            caught_up=sum(rival.complete and rival.window.start < report.window.start for rival in rivals),
            coverage=formatting.coverage(report),
            shares=[views.Share(*share) for share in formatting.shares(report)],
            cost=formatting.cost(report),
            base=self.links.base,
            index=self.links.from_root("index.html"),
            prices=self.links.file("prices.html") if has_prices else "",
            draft=report.draft,
            files=[
                (name, self.links.file(f"brief.{ending}"))
                for ending, name in FORMAT_NAMES.items()
                if ending in self.links.formats and (ending != "pptx" or report.recap)
            ],
            credits=gaps.source_credits(report),
        )

    def citation(self, source: Evidence | Passage, brief: date | None = None) -> views.Citation:
        """Build the view of a quote. `brief` is the date of the earlier brief that stores it, if one does."""
        return views.Citation(
            site=site(source.url),
            title=one_line(source.title),
            published=source.published,
            quote=one_line(source.quote),
            url=web_address(source.url),
            address=source.url,
            stored=self.links.source(source.document, source.start, brief),
            internal=isinstance(source, Evidence) and source.internal,
            draft=isinstance(source, Passage) and source.draft,
            comparison=source.document in self.links.comparisons,
        )

    def move(self, event: Event) -> views.Move:
        """Build the view of an event of this brief or an earlier one, citing each of its sources once."""
        competitor = self._competitors[event.competitor]
        is_current = event.id in self._current
        earlier_brief = None if is_current else event.brief
        first_quotes: dict[str, Evidence] = {}
        for evidence in event.evidence:
            first_quotes.setdefault(evidence.document, evidence)
        sources = [self.citation(evidence, earlier_brief) for evidence in first_quotes.values()]
        quote, headline = sources[0].quote.rstrip("."), one_line(event.headline).rstrip(".")
        repeats_headline = quote == headline or headline in quote in sources[0].title
        flags = formatting.flags(event)
        if event.draft:
            flags.insert(0, "Unsent draft")
        if correction := self._corrections.get(event.id):
            flags.append("Corrected later")
        parties = self._parties.get(story_id(event), ()) if is_current else ()
        return views.Move(
            id=event.id,
            competitor=event.competitor,
            name=clip(event.competitor, NAME_WORDS),
            slug=competitor.slug,
            dossier=self.links.dossier(competitor),
            tier=competitor.tier,
            type=event.type,
            category=formatting.category(event),
            minor=event.is_minor,
            label=type_row(formatting.category(event)).label,
            stage=event.stage,
            novelty=event.novelty,
            flags=flags,
            date=event.date,
            headline=clip(event.headline, HEADLINE_WORDS),
            quote="" if repeats_headline else clip(sources[0].quote, QUOTE_WORDS),
            source=sources[0],
            sources=sources,
            before=self._before(event, competitor),
            so_what=clip(event.analysis.so_what, READING_WORDS) if event.analysis else "",
            action=clip(event.analysis.action, READING_WORDS) if event.analysis else "",
            checks=list(event.checks),
            story=story_id(event),
            address=self.links.event(competitor, event.id),
            facts=[self._detail(fact, earlier_brief) for fact in event.facts],
            others=[self._party(name) for name in parties if name != event.competitor],
            priorities=list(event.priorities),
            outlets=event.outlets,
            corrected=self._pointer("Corrected", correction, competitor) if correction else None,
            grounds=_bases(event.analysis.grounds if event.analysis else ()),
            comment=self._comment(event) if is_current else "",
        )

    def unwanted(self, muted: Muted) -> views.Unwanted:
        """Build the view of a muted move. It has no page of its own, so it links to the original article."""
        move = self.move(muted.event)
        source = replace(move.source, stored="")
        return views.Unwanted(replace(move, source=source, sources=[source], address=""), muted.reason)

    def statement(self, sentence: Sentence) -> views.Statement:
        """Build the view of a sentence of the summary, with the moves that it cites."""
        moves = [self.move(self._known[event_id]) for event_id in sentence.events if event_id in self._known]
        text = clip(sentence.text, HEADLINE_WORDS)
        if text[-1:].isalnum():  # a headline may stand in for a sentence
            text += "."
        return views.Statement(text, sentence.interpretation, moves, _bases(sentence.grounds))

    def number(
        self, competitor: CompetitorReport, figure: Figure, series: Sequence[Figure] = ()
    ) -> views.Number:
        """Build the view of a figure, with a trend chart if its series is given."""
        return views.Number(
            name=clip(competitor.name, NAME_WORDS),
            dossier=self.links.dossier(competitor),
            metric=clip(figure.metric, NAME_WORDS),
            period=figure.period_name,
            value=figure.value,
            currency=figure.currency or "",
            amount=formatting.amount(figure.value, figure.currency),
            change=charts.describe_change(figure),
            source=figure.source,
            stale=figure.stale or charts.is_stale(series),
            conflicts=list(figure.conflicts),
            trend=charts.trend(series),
            slug=competitor.slug,
            derived=figure.derived,
        )

    def rival(self, competitor: CompetitorReport) -> views.Rival:
        """Build the view of a competitor, with its last earlier move and its current revenue."""
        revenues = (figures for figures in charts.series(competitor) if charts.is_revenue(figures[0]))
        revenue = next((figures for figures in revenues if not charts.is_stale(figures)), None)
        last = next((event for event in newest_first(competitor.history) if not event.is_minor), None)
        return views.Rival(
            name=competitor.name,
            slug=competitor.slug,
            dossier=self.links.dossier(competitor),
            description=competitor.description,
            tier=competitor.tier,
            status=competitor.status,
            verdict=formatting.verdict(competitor),
            span=formatting.span(competitor.window),
            moves=len(competitor.events),
            last=self.move(last) if last else None,
            revenue=self.number(competitor, revenue[0], revenue) if revenue else None,
            problems=list(dict.fromkeys(map(gaps.without_remedy, competitor.problems))),
            remarks=list(competitor.remarks),
            uncovered=formatting.is_uncovered(competitor),
            battlecard=self.links.battlecard(competitor),
            latest=self.links.latest_dossier(competitor),
        )

    def plan(self, competitor: CompetitorReport, price: Price) -> views.PlanPrice:
        """Build the view of a plan's price, with what it cost before."""
        change = ""
        if price.earlier:
            earlier = price.earlier[0]
            before = earlier.written if earlier.terms == price.terms else earlier.label
            change = f"{before} until {formatting.day(earlier.until, year=True)}"
        return views.PlanPrice(
            name=clip(competitor.name, NAME_WORDS),
            dossier=self.links.dossier(competitor),
            plan=price.plan,
            price=price.written,
            terms=price.terms,
            change=change,
            seen=price.seen,
            site=site(price.url),
            url=web_address(price.url),
            trend=charts.price_trend(price),
            stored=self._comparison(competitor, price.url, price.earlier[0].until) if price.earlier else "",
        )

    def repricing(self, change: PriceChange) -> views.Repricing:
        """Build the view of a change of price."""
        competitor = self._competitors.get(change.competitor)
        return views.Repricing(
            name=change.competitor,
            plan=change.plan,
            change=formatting.price_change(change),
            day=change.day,
            site=site(change.url),
            url=web_address(change.url),
            stored=self._comparison(competitor, change.url, change.day) if competitor else "",
        )

    def reply(self, answer: Answer, competitor: CompetitorReport | None = None) -> views.Reply:
        """Build the view of an answer about `competitor`, which by default is the report's first."""
        competitor = competitor or self.report.competitors[0]
        return views.Reply(
            question=answer.question,
            read_as=formatting.read_as(answer),
            conclusion=answer.conclusion,
            records=formatting.records(answer),
            passages=[(passage.statement, self.citation(passage)) for passage in answer.passages],
            figures=[self.number(competitor, figure) for figure in answer.figures],
            searched=list(answer.searched),
            slug=competitor.slug,
            name=clip(competitor.name, NAME_WORDS),
            dossier=self.links.dossier(competitor),
        )

    def _comparison(self, competitor: CompetitorReport, url: str, day: date) -> str:
        """Return the address of a watched page's stored before and after, if a move cites that change."""
        for event in (*competitor.events, *competitor.history):
            for evidence in event.quotes:
                if (evidence.url, evidence.published) == (url, day):
                    return self.citation(evidence, None if event.id in self._current else event.brief).stored
        return ""

    def _comment(self, event: Event) -> str:
        """Return the comments on a move and on its deal's other sides, as the brief prints only one."""
        others = (
            other.comment
            for other in self._commented
            if other.competitor != event.competitor and story_id(other) == story_id(event)
        )
        return " ".join(dict.fromkeys(filter(None, [event.comment, *others])))

    def _detail(self, fact: Fact, brief: date | None) -> views.Detail:
        source = self.citation(fact.evidence, brief)
        headline = clip(fact.headline, HEADLINE_WORDS)
        return views.Detail(headline, formatting.stage_flags(fact.stage), fact.evidence.published, source)

    def _party(self, name: str) -> views.Party:
        return views.Party(name, clip(name, NAME_WORDS), self.links.dossier(self._competitors[name]))

    def _before(self, event: Event, competitor: CompetitorReport) -> views.Before | None:
        """Point to the event that this one follows, or else to the rival's last move of the same type.

        A small update is no precedent for a larger move, and two moves that fit no type are not alike.
        """
        if event.previous:
            return self._pointer("Before", self._known.get(event.previous.id, event.previous), competitor)
        category = formatting.category(event)
        if event.id not in self._current or category == formatting.COMPANY_NEWS:
            return None
        alike = [
            earlier
            for earlier in competitor.history
            if formatting.category(earlier) == category
            and earlier.date < event.date
            and earlier.id not in self._corrections
            and (is_small(event) or not is_small(earlier))
        ]
        if not alike:
            return None
        label = f"Earlier {type_row(category).label.lower()} move"
        return self._pointer(label, max(alike, key=lambda earlier: earlier.date), competitor)

    def _pointer(self, label: str, event: Event | EarlierEvent, competitor: CompetitorReport) -> views.Before:
        """Link to an event: in its dossier if the report holds it whole, or else on the history page."""
        if isinstance(event, Event):
            if event.draft:
                label += " (unsent draft)"
            source = self.citation(event.evidence[0], None if event.id in self._current else event.brief)
            address = self.links.event(self._competitors[event.competitor], event.id)
        else:
            history = self.links.history(competitor)
            source, address = None, f"{history}#move-{event.id}" if history else ""
        return views.Before(label, event.date, clip(event.headline, BEFORE_WORDS), source, event.id, address)


def story_id(event: Event) -> str:
    """Return the id of an event's story. If it has none, make one from its article and headline."""
    return event.story or digest(event.evidence[0].url, event.headline)


def newest_first(events: Iterable[Event]) -> list[Event]:
    """Sort events by date, the newest first."""
    return sorted(events, key=lambda event: event.date, reverse=True)


def omission(withheld: Withheld) -> views.Omission:
    """Build the view of a withheld claim."""
    url = withheld.url
    return views.Omission(
        withheld.competitor, withheld.what, withheld.reason, url and site(url), web_address(url)
    )


def query(competitor: CompetitorReport, result: QueryResult) -> views.Query:
    """Build the view of an SQL query's result, with every cell as text."""

    def cell(value: str | float | None) -> str:
        if isinstance(value, int | float) and abs(value) >= 10_000:  # a year gets no comma
            return formatting.exact(value)
        return "" if value is None else str(value)

    rows = [[cell(value) for value in row] for row in result.rows]
    cut = result.next_offset is not None
    return views.Query(
        competitor.name, result.sql, list(result.columns), rows, result.offset + 1, cut, competitor.slug
    )


def site(url: str) -> str:
    """Return a short name for a source: its host, or its file's name."""
    if web_address(url):
        return host_of(url)
    return clip(PurePosixPath(url).name, 4) or "source"


def _bases(grounds: Sequence[Ground]) -> list[views.Basis]:
    """Build the views of what a model's reading cites."""
    return [
        views.Basis(clip(ground.source, NAME_WORDS), clip(ground.text, GROUND_WORDS)) for ground in grounds
    ]
