"""Renders the team's templates, or else the bundled ones: sandboxed, strict, and escaped by format."""

import difflib
import re
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from jinja2 import BaseLoader, Environment, StrictUndefined, TemplateNotFound, TemplateSyntaxError
from jinja2.loaders import split_template_path
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape
from pydantic import TypeAdapter

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.money import currency_sign
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Report
from rivalbrief.files.reading import read_text
from rivalbrief.report import formatting, views
from rivalbrief.report.compiled import CompiledTemplates
from rivalbrief.report.deals import DealChart
from rivalbrief.report.documents.blocks import Chart, ChartBar, chart_comment
from rivalbrief.report.documents.layout import DocumentLayout, Manuscript
from rivalbrief.report.documents.sections import split
from rivalbrief.report.formatting import markdown_text
from rivalbrief.report.index import IndexEntry, companies, index_context
from rivalbrief.report.kinds import KINDS, kind_of, weekly
from rivalbrief.report.kinds.card_text import as_markdown
from rivalbrief.report.kinds.kind import Context, Kind
from rivalbrief.report.one_page import print_fit
from rivalbrief.report.output_folder import Links
from rivalbrief.report.pages import history_context, pages, signpost_context
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.selection import Edition
from rivalbrief.report.team_words import TeamWords
from rivalbrief.text.markup import one_line, printable
from rivalbrief.workspace import bundled
from rivalbrief.workspace.folder import Workspace

BUNDLED = "bundled/"
SAMPLES = Path(__file__).with_name("samples")
# In the weekly brief, what a missing intro is put after, and what other missing sections are put before.
SECTION_PLACES = {
    "brief.html": (
        re.compile(r"<main\b[^>]*>|<body\b[^>]*>(?!.*<main\b)|\Z", re.IGNORECASE | re.DOTALL),
        re.compile(r"</main>|</body>|\Z", re.IGNORECASE),
    ),
    "brief.md": (re.compile(r"(?=\n## )|\Z"), re.compile(r"\n---\n(?!.*\n---\n)|\Z", re.DOTALL)),
}
FILTERS = {
    "day": formatting.day,
    "plural": formatting.count,
    "clip": formatting.clip,
    "exact": formatting.exact,
}


class Templates:
    """The templates of one workspace: the team's own where it has them, and the bundled ones otherwise."""

    def __init__(self, workspace: Workspace) -> None:
        self._own = workspace.root / "templates"
        self._loader = _LayeredLoader(workspace.layers("templates"))
        self._html = _environment(self._loader, _html_value)
        self._markdown = _environment(self._loader, _markdown_value)
        self._markdown.filters.update(link=_markdown_link, chart=_markdown_chart, blocks=as_markdown)
        self._html.filters.update(print_fit=print_fit)
        self._plain = _environment(self._loader, _plain_value)

    def render(self, name: str, context: Mapping[str, object]) -> str:
        """Render a template such as `brief.html`. A fault is an `InputError` that names the file and line."""
        jinja = self._markdown if name.endswith(".md") else self._html
        if name == "notes.md":
            jinja = self._plain
        with self._faults_located(name):
            page = jinja.get_template(f"{name}.j2").render(context)
        if name not in SECTION_PLACES:
            return page
        intro, sections = self._left_out(page, context, name)
        first, last = SECTION_PLACES[name]
        page = last.sub(lambda found: sections + found[0], page, 1)
        return first.sub(lambda found: found[0] + intro, page, 1)

    def _left_out(self, page: str, context: Mapping[str, object], name: str) -> tuple[str, str]:
        """Render the intro, and the sections of comments and tips, that a page of the weekly brief lacks."""
        edition = context.get("edition")
        if not isinstance(edition, Edition):
            return "", ""
        is_markdown = name.endswith(".md")
        commented = [move for move in (*edition.top, *edition.commented) if move.comment]
        written = TeamWords(edition.intro, commented, edition.tips)
        if not (missing := written.missing_from(page, markdown_text if is_markdown else escape)):
            return "", ""
        jinja, pieces = (self._markdown, "team.md") if is_markdown else (self._html, "team.html")
        with self._faults_located(pieces):
            macros: Any = jinja.get_template(f"{pieces}.j2").module
            sections = macros.commented(missing.commented) + macros.field(missing.tips)
            return str(macros.intro(missing.intro)), str(sections)

    def layout(self, kind: Kind) -> DocumentLayout:
        """Return the layout of one kind of report's Markdown, Word and PDF files."""
        return DocumentLayout(self._own, kind.template)

    def manuscript(self, report: Report, context: Context) -> Manuscript:
        """Render a report's Markdown, from which its Word file, PDF and email are made."""
        kind = kind_of(report)
        extra = self.render(f"{kind.extra_sections}.md", context) if kind.extra_sections else ""
        markdown = self.render(f"{kind.template}.md", context)

        def left_out(printed: str) -> str:
            return "".join(self._left_out(printed, context, f"{kind.template}.md"))

        slides = self.render(f"{kind.slides}.md", context) if kind.slides else ""
        return Manuscript(markdown, extra, report.as_of, report.draft, left_out, slides)

    def check(self) -> list[str]:
        """Try the team's templates on the sample reports, so that a fault shows before any research.

        A fault is an `InputError`. Returns a warning for each heading or file that will not be used.
        """
        own = {path.name for path in self._own.glob("[!.~]*") if path.is_file()}
        if not own:
            return []
        titles: dict[str, list[str]] = defaultdict(list)
        for name, context in sample_pages():
            text = self.render(name, context)
            if name.endswith(".md"):
                titles[name] += split(text).bodies
        self.render("email.html", {"blocks": [], "news": [], "attached": [], "address": ""})
        self.render("alert.html", {"alerts": [], "subscription": ""})
        warnings: list[str] = []
        usable = self._loader.used | {path.name for path in bundled("templates").iterdir()}
        for kind in KINDS:
            layout = self.layout(kind)
            warnings += layout.warnings(
                [*titles[f"{kind.template}.md"], *titles[f"{kind.extra_sections}.md"]]
            )
            usable |= {f"{kind.template}.md", f"{kind.template}.docx", *layout.pictures}
        for name in sorted(own - usable):
            close = difflib.get_close_matches(name.casefold(), usable - own, 1, cutoff=0.85)
            if close and close[0].endswith((".j2", ".css", ".js")):
                raise InputError(f"{self._own / name} is never used. Did you mean {close[0]}?")
            warnings.append(
                f"{self._own / name} is never used. A Word template is named brief.docx, a Markdown one "
                "brief.md and a PowerPoint one recap.pptx; docs/templates.md lists the rest."
            )
        # These are printed in the brief, whose readers have no use for this machine's paths.
        return [warning.replace(str(self._own), self._own.name) for warning in warnings]

    @contextmanager
    def _faults_located(self, name: str) -> Iterator[None]:
        """Turn any error in a template into an `InputError` that names its file and line."""
        remedy = "See docs/templates.md, or remove the file to use the bundled one."
        try:
            yield
        except TemplateSyntaxError as error:
            raise InputError(f"{error.filename}, line {error.lineno}: {error.message} {remedy}") from error
        except InputError:
            raise
        except Exception as error:  # a template can raise whatever its expressions can
            stack = reversed(traceback.extract_tb(error.__traceback__))
            frames = [frame for frame in stack if frame.filename in self._loader.files]
            frames.sort(key=lambda frame: not Path(frame.filename).is_relative_to(self._own))
            place = f"{frames[0].filename}, line {frames[0].lineno}" if frames else f"{name}.j2"
            cause = f"there is no template {error.name}" if isinstance(error, TemplateNotFound) else error
            raise InputError(f"{place}: {cause}. {remedy}") from error


def sample_reports() -> dict[str, Report]:
    """Load the made-up reports, busy and empty, of every kind, by names such as "weekly-busy"."""
    paths = sorted(SAMPLES.glob("*-*.json"))
    return {path.stem: Report.model_validate_json(path.read_bytes()) for path in paths}


def sample_documents() -> dict[str, Document]:
    """Load the made-up sources that the sample reports cite, by id."""
    documents = TypeAdapter(list[Document]).validate_json((SAMPLES / "documents.json").read_bytes())
    return {document.id: document for document in documents}


def sample_pages() -> Iterator[tuple[str, Context]]:
    """Yield the name of every page's template with contexts from the sample reports, busy and empty."""
    reports, documents = sample_reports(), sample_documents()
    for report in reports.values():
        kind = kind_of(report)
        for page in pages(Links(report, Path(), documents), documents):
            yield page.template, page.context
            if page.path == "brief.md":
                yield from (
                    (f"{name}.md", page.context) for name in (kind.extra_sections, kind.slides) if name
                )
    busy = reports["weekly-busy"]
    links = Links(busy, Path(), documents)
    yield "history.html", history_context(links, busy.competitors[0], busy.events)
    for competitor in busy.competitors:
        if context := weekly.notes_context(Presenter(links), competitor):
            yield "notes.md", context
    entries = [
        IndexEntry("brief.html", busy.as_of, "A week", "1 quiet", complete, "A move", draft=not complete)
        for complete in (True, False)
    ]
    listed = {kind.name: entries for kind in KINDS}
    yield "signpost.html", signpost_context("A rival", "brief.html")
    yield "index.html", index_context("Us", listed, companies(busy), ["moves.js"], entries[0], "prices.html")
    yield "index.html", index_context("", {kind.name: [] for kind in KINDS}, [])


class _LayeredLoader(BaseLoader):
    """Loads a template from the first folder that has it. `bundled/NAME` is always the bundled one."""

    def __init__(self, folders: list[Path]) -> None:
        self._folders = folders
        self.used: set[str] = set()
        self.files: set[str] = set()

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, None]:
        folders = [bundled("templates")] if template.startswith(BUNDLED) else self._folders
        for folder in folders:
            path = folder.joinpath(*split_template_path(template.removeprefix(BUNDLED)))
            if path.is_file():
                self.used.add(template)
                self.files.add(str(path))
                encoding = "utf-8" if folder == bundled("templates") else None
                return read_text(path, encoding=encoding), str(path), None
        raise TemplateNotFound(template)


_compiled = cache(CompiledTemplates)


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox with its attribute checks cached by type. Uncached, they take a third of a render."""

    _safe: ClassVar[dict[tuple[type, str], bool]] = {}

    def is_safe_attribute(self, obj: object, attr: str, value: object) -> bool:
        key = type(obj), attr
        if key not in self._safe:
            self._safe[key] = super().is_safe_attribute(obj, attr, value)
        return self._safe[key]


def _environment(loader: BaseLoader, finalize: Callable[[object], object]) -> Environment:
    jinja = _Sandbox(
        loader=loader,
        undefined=StrictUndefined,
        autoescape=True,  # which also marks a macro's output as finished, so that nothing is escaped twice
        finalize=finalize,
        bytecode_cache=_compiled(finalize.__name__),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters.update(FILTERS)
    return jinja


def _html_value(value: object) -> object:
    if type(value) is str:
        return printable(value)
    return "" if value is None else value


def _markdown_value(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup(markdown_text("" if value is None else str(value)))


def _plain_value(value: object) -> Markup:
    """Keep a value from starting a line, a tag or a link in a note. It is not escaped, so grep finds it."""
    if isinstance(value, Markup):
        return value
    return Markup(one_line("" if value is None else str(value)).replace("<", "‹").replace("](", "] ("))


def _markdown_link(text: object, address: str) -> Markup:
    """Write `[text](address)`, or the text alone if there is no address. Views quote their addresses."""
    return Markup(f"[{_markdown_value(text)}]({address})") if address else _markdown_value(text)


def _markdown_chart(subject: views.Number | views.Activity | DealChart | None) -> Markup:
    """Write a chart as a line of Markdown for Word, PDF, slides and email. The Markdown file has none."""
    if isinstance(subject, DealChart):
        peak = max(abs(value) for value, _ in (*subject.won, *subject.lost)) or 1
        bars = [
            ChartBar(quarter, text, value / peak, value, series)
            for quarter, won, lost in zip(subject.quarters, subject.won, subject.lost, strict=True)
            for series, (value, text) in (("Won", won), ("Lost", lost))
        ]
        return Markup(chart_comment(Chart(subject.title, bars, sign=currency_sign(subject.currency))))
    if isinstance(subject, views.Activity):
        totals = {name: sum(counts) for name, counts, _ in subject.rows}
        bars = [
            ChartBar(name, str(total), total / max(totals.values()), total) for name, total in totals.items()
        ]
        title = f"Moves reported since {formatting.day(subject.weeks[0])}, minor ones aside"
        return Markup(chart_comment(Chart(title, bars, upright=False)))
    if not (subject and subject.trend):
        return Markup()
    zero = subject.trend.zero
    bars = [
        ChartBar(bar.period, bar.amount, bar.height / (100 if bar.top < zero else -100), bar.value)
        for bar in subject.trend.bars
    ]
    title = f"{subject.name}: {subject.metric}"
    return Markup(chart_comment(Chart(title, bars, sign=currency_sign(subject.currency))))
