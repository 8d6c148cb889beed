"""Turns the parts of a report into the views that templates are given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import PurePosixPath

from rivalbrief.domain.market import Figure, QueryResult
from rivalbrief.domain.news import Event, Evidence, Withheld
from rivalbrief.domain.report import Answer, CompetitorReport, Passage
from rivalbrief.report import charts, formatting, series, views
from rivalbrief.report.escaping import web_address
from rivalbrief.report.formatting import HEADLINE_WORDS, NAME_WORDS, QUOTE_WORDS, clip
from rivalbrief.report.links import Links
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import one_line

BEFORE_WORDS, READING_WORDS = 30, 45


class Presenter:
    """Views of one report, with links as seen from one folder."""

    def __init__(self, links: Links) -> None:
        self.links, self.report = links, links.report
        self._competitors = {each.name: each for each in self.report.competitors}
        self._current = {event.id for each in self.report.competitors for event in each.events}

    def seen_from(self, base: str) -> "Presenter":
        """The same views for a page from which `base` leads to the report's folder."""
        return Presenter(replace(self.links, base=base))

    @cached_property
    def about(self) -> views.About:
        report = self.report
        counts = Counter(competitor.status for competitor in report.competitors)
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
                views.Share(key, label, counts[key])
                for key, label in formatting.STATUSES.items()
                if counts[key]
            ],
            cost=formatting.cost(report),
            base=self.links.base,
            index=self.links.on_shelf("index.html"),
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
            flags=formatting.flags(event),
            date=event.date,
            headline=headline,
            quote="" if repeats_headline else clip(sources[0].quote, QUOTE_WORDS),
            source=sources[0],
            sources=sources,
            before=self._before(event, competitor),
            so_what=clip(event.analysis.so_what, READING_WORDS) if event.analysis else "",
            action=clip(event.analysis.action, READING_WORDS) if event.analysis else "",
            checks=list(event.checks),
        )

    def _before(self, event: Event, competitor: CompetitorReport) -> views.Before | None:
        """The event that this one follows, or else the rival's last move of the same type."""
        previous = event.previous
        if previous:
            known = (each for each in (*competitor.history, *competitor.events) if each.id == previous.id)
        else:
            known = (
                each for each in competitor.history if each.type == event.type and each.date < event.date
            )
        remembered = next(known, None)
        if not (earlier := remembered or previous):
            return None
        return views.Before(
            label="Before" if previous else f"Earlier {formatting.TYPES[event.type].lower()} move",
            date=earlier.date,
            headline=clip(earlier.headline, BEFORE_WORDS),
            source=self.citation(remembered.evidence[0], remembered.brief) if remembered else None,
        )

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
            change=series.describe_change(figure),
            source=figure.source,
            stale=figure.stale or series.is_stale(run),
            conflicts=list(figure.conflicts),
            trend=charts.trend(run),
        )

    def rival(self, competitor: CompetitorReport) -> views.Rival:
        runs = (run for run in series.series(competitor) if series.is_revenue(run[0]))
        run = next((run for run in runs if not series.is_stale(run)), None)
        last = next((event for event in competitor.history if event.type != "other"), None)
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

    def reply(self, answer: Answer) -> views.Reply:
        return views.Reply(
            question=answer.question,
            passages=[(passage.statement, self.citation(passage)) for passage in answer.passages],
            figures=[self.number(self.report.competitors[0], figure) for figure in answer.figures],
            searched=list(answer.searched),
        )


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
    return views.Query(competitor.name, result.sql, list(result.columns), rows, result.offset + 1, cut)


def site(url: str) -> str:
    """What to call a source in a line: its host, or its file's name."""
    if web_address(url):
        return host_of(url)
    return clip(PurePosixPath(url).name, 4) or "source"
