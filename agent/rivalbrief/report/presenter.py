"""Turns the parts of a report into the views that templates are given."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import PurePosixPath

from rivalbrief.domain.figures import Figure, Price, QueryResult
from rivalbrief.domain.news import EarlierEvent, Event, Evidence, Fact, Withheld
from rivalbrief.domain.report import Answer, CompetitorReport, Passage, Sentence
from rivalbrief.domain.scope import digest
from rivalbrief.report import charts, formatting, views
from rivalbrief.report.formatting import HEADLINE_WORDS, NAME_WORDS, QUOTE_WORDS, clip, web_address
from rivalbrief.report.output_folder import Links
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line

FORMAT_NAMES = {"docx": "Word", "pdf": "PDF", "md": "Markdown"}
BEFORE_WORDS, READING_WORDS = 30, 45


class Presenter:
    """Views of one report, with links as seen from one folder."""

    def __init__(self, links: Links) -> None:
        self.links, self.report = links, links.report
        self._competitors = {each.name: each for each in self.report.competitors}
        self._current = {event.id: event for each in self.report.competitors for event in each.events}
        self._known = {event.id: event for each in self.report.competitors for event in each.history}
        self._known |= self._current
        self._corrections = {
            event.previous.id: event
            for event in self._known.values()
            if event.previous and (event.novelty == "correction" or event.stage == "denied")
        }
        self._parties: dict[str, dict[str, None]] = defaultdict(dict)
        for event in self._current.values():
            self._parties[story(event)][event.competitor] = None

    def seen_from(self, base: str) -> "Presenter":
        """The same views for a page from which `base` leads to the report's folder."""
        return Presenter(replace(self.links, base=base))

    @cached_property
    def about(self) -> views.About:
        report = self.report
        has_prices = report.kind == "weekly" and any(each.prices for each in report.competitors)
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
            competitors=len(report.competitors),
            moves=sum(len(each.events) for each in report.competitors),
            caught_up=sum(
                each.complete and each.window.start < report.window.start for each in report.competitors
            ),
            coverage=formatting.coverage(report),
            shares=[
                views.Share(status, formatting.STATUSES[status], number)
                for status, number in formatting.status_counts(report).items()
            ],
            cost=formatting.cost(report),
            base=self.links.base,
            index=self.links.on_shelf("index.html"),
            prices=self.links.file("prices.html") if has_prices else "",
            draft=report.draft,
            files=[
                (name, self.links.file(f"brief.{ending}"))
                for ending, name in FORMAT_NAMES.items()
                if ending in self.links.formats
            ],
        )

    def citation(self, source: Evidence | Passage, brief: date | None = None) -> views.Citation:
        return views.Citation(
            site=site(source.url),
            title=one_line(source.title),
            published=source.published,
            quote=one_line(source.quote),
            url=web_address(source.url),
            address=source.url,
            stored=self.links.source(source.document, source.start, brief),
            internal=isinstance(source, Evidence) and source.internal,
        )

    def move(self, event: Event) -> views.Move:
        competitor = self._competitors[event.competitor]
        told_earlier = event.brief if event.id not in self._current else None
        first_quotes = {evidence.document: evidence for evidence in reversed(event.evidence)}
        sources = [
            self.citation(each, told_earlier)
            for each in event.evidence
            if first_quotes[each.document] is each
        ]
        headline = clip(event.headline, HEADLINE_WORDS)
        repeats_headline = sources[0].quote.rstrip(".") == one_line(event.headline).rstrip(".")
        correction = self._corrections.get(event.id)
        parties = self._parties.get(story(event), ()) if event.id in self._current else ()
        return views.Move(
            id=event.id,
            competitor=event.competitor,
            name=clip(event.competitor, NAME_WORDS),
            slug=competitor.slug,
            dossier=self.links.dossier(competitor),
            tier=competitor.tier,
            type=event.type,
            label=formatting.TYPES[event.type],
            stage=event.stage,
            novelty=event.novelty,
            flags=formatting.flags(event) + ["Corrected later"] * bool(correction),
            date=event.date,
            headline=headline,
            quote="" if repeats_headline else clip(sources[0].quote, QUOTE_WORDS),
            source=sources[0],
            sources=sources,
            before=self._before(event, competitor),
            so_what=clip(event.analysis.so_what, READING_WORDS) if event.analysis else "",
            action=clip(event.analysis.action, READING_WORDS) if event.analysis else "",
            checks=list(event.checks),
            story=story(event),
            address=self.links.event(competitor, event.id),
            facts=[self._detail(fact, told_earlier) for fact in event.facts],
            others=[self._party(name) for name in parties if name != event.competitor],
            priorities=list(event.priorities),
            outlets=event.outlets,
            corrected=self._pointer("Corrected", correction, competitor) if correction else None,
        )

    def _detail(self, fact: Fact, brief: date | None) -> views.Detail:
        source = self.citation(fact.evidence, brief)
        headline = clip(fact.headline, HEADLINE_WORDS)
        return views.Detail(headline, formatting.doubt(fact.stage), fact.evidence.published, source)

    def _party(self, name: str) -> views.Party:
        return views.Party(name, clip(name, NAME_WORDS), self.links.dossier(self._competitors[name]))

    def statement(self, sentence: Sentence) -> views.Statement:
        moves = [self.move(self._known[each]) for each in sentence.events if each in self._known]
        text = clip(sentence.text, HEADLINE_WORDS)
        stop = "." * text[-1:].isalnum()  # a headline may stand in for a sentence
        return views.Statement(text + stop, sentence.interpretation, moves)

    def _before(self, event: Event, competitor: CompetitorReport) -> views.Before | None:
        """The event that this one follows, or else the rival's last move of the same type."""
        if event.previous:
            return self._pointer("Before", self._known.get(event.previous.id, event.previous), competitor)
        if event.id not in self._current:
            return None
        alike = (each for each in competitor.history if each.type == event.type and each.date < event.date)
        last = max(
            (each for each in alike if each.id not in self._corrections),
            key=lambda each: each.date,
            default=None,
        )
        label = f"Earlier {formatting.TYPES[event.type].lower()} move"
        return self._pointer(label, last, competitor) if last else None

    def _pointer(self, label: str, event: Event | EarlierEvent, competitor: CompetitorReport) -> views.Before:
        source, address = None, self.links.history(competitor) if isinstance(event, EarlierEvent) else ""
        if isinstance(event, Event):
            source = self.citation(event.evidence[0], None if event.id in self._current else event.brief)
            address = self.links.event(self._competitors[event.competitor], event.id)
        elif address:
            address += f"#move-{event.id}"
        return views.Before(label, event.date, clip(event.headline, BEFORE_WORDS), source, event.id, address)

    def number(
        self, competitor: CompetitorReport, figure: Figure, run: Sequence[Figure] = ()
    ) -> views.Number:
        """One figure; with a trend if `run`, its series, is given."""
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
            stale=figure.stale or charts.is_stale(run),
            conflicts=list(figure.conflicts),
            trend=charts.trend(run),
            slug=competitor.slug,
            derived=figure.derived,
        )

    def rival(self, competitor: CompetitorReport) -> views.Rival:
        runs = (run for run in charts.series(competitor) if charts.is_revenue(run[0]))
        run = next((run for run in runs if not charts.is_stale(run)), None)
        earlier = newest_first(competitor.history)
        last = next((event for event in earlier if event.type != "other"), None)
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
            revenue=self.number(competitor, run[0], run) if run else None,
            problems=list(competitor.problems),
            remarks=list(competitor.remarks),
        )

    def plan(self, competitor: CompetitorReport, price: Price) -> views.PlanPrice:
        was = price.earlier[0] if price.earlier else None
        before = was and (was.written if was.terms == price.terms else was.label)
        return views.PlanPrice(
            name=clip(competitor.name, NAME_WORDS),
            dossier=self.links.dossier(competitor),
            plan=price.plan,
            price=price.written,
            terms=price.terms,
            change=f"{before} until {formatting.day(was.until, year=True)}" if was else "",
            seen=price.seen,
            site=site(price.url),
            url=web_address(price.url),
        )

    def reply(self, answer: Answer, competitor: CompetitorReport | None = None) -> views.Reply:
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


def story(event: Event) -> str:
    """In a report that names no stories, two rivals share one if they share its article and headline."""
    return event.story or digest(event.evidence[0].url, event.headline)


def newest_first(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: event.date, reverse=True)


def omission(withheld: Withheld) -> views.Omission:
    url = withheld.url
    return views.Omission(
        withheld.competitor, withheld.what, withheld.reason, url and site(url), web_address(url)
    )


def query(competitor: CompetitorReport, result: QueryResult) -> views.Query:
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
    """What to call a source in a line: its host, or its file's name."""
    if web_address(url):
        return host_of(url)
    return clip(PurePosixPath(url).name, 4) or "source"
