"""The team's templates over the bundled ones: sandboxed, strict, and escaped for their format."""

import difflib
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import CodeType
from typing import ClassVar

from jinja2 import BaseLoader, Environment, StrictUndefined, TemplateNotFound, TemplateSyntaxError
from jinja2.bccache import Bucket, BytecodeCache
from jinja2.loaders import split_template_path
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Report
from rivalbrief.files.reading import read_text
from rivalbrief.report import formatting, views
from rivalbrief.report.charts import Activity
from rivalbrief.report.documents.blocks import Chart, ChartBar, chart_comment, split
from rivalbrief.report.documents.layout import DocumentLayout, Manuscript
from rivalbrief.report.formatting import markdown_text
from rivalbrief.report.kinds import KINDS, kind_of
from rivalbrief.report.kinds.kind import Context, Kind
from rivalbrief.report.sample_reports import sample_pages
from rivalbrief.text.markup import one_line, printable
from rivalbrief.workspace import bundled
from rivalbrief.workspace.folder import Workspace

BUNDLED = "bundled/"
FILTERS = {
    "day": formatting.day,
    "plural": formatting.count,
    "clip": formatting.clip,
    "exact": formatting.exact,
}


class Templates:
    def __init__(self, workspace: Workspace) -> None:
        self._own = workspace.root / "templates"
        self._loader = Layers(workspace.layers("templates"))
        self._html = environment(self._loader, html_value)
        self._markdown = environment(self._loader, markdown_value)
        self._markdown.filters.update(link=markdown_link, chart=markdown_chart)
        self._plain = environment(self._loader, plain_value)

    def render(self, name: str, context: Mapping[str, object]) -> str:
        """The page for a template such as `brief.html`. A fault is an InputError that names the line."""
        jinja = self._plain if name == "notes.md" else self._markdown if name.endswith(".md") else self._html
        with self._faults_located(name):
            return jinja.get_template(f"{name}.j2").render(context)

    def layout(self, kind: Kind) -> DocumentLayout:
        return DocumentLayout(self._own, kind.template)

    def manuscript(self, report: Report, context: Context) -> Manuscript:
        kind = kind_of(report)
        extra = self.render(f"{kind.extra_sections}.md", context) if kind.extra_sections else ""
        return Manuscript(self.render(f"{kind.template}.md", context), extra, report.as_of, report.draft)

    def check(self) -> list[str]:
        """Tries the team's templates on specimen reports, so that a fault shows before any research.

        A fault is an InputError. Returns a warning for each heading or file that will not be used.
        """
        own = {path.name for path in self._own.glob("[!.~]*") if path.is_file()}
        if not own:
            return []
        titles: dict[str, list[str]] = defaultdict(list)
        for name, context in sample_pages():
            text = self.render(name, context)
            titles[name] += split(text).bodies if name.endswith(".md") else ()
        self.render("email.html", {"blocks": [], "news": [], "attached": [], "address": ""})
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
                f"{self._own / name} is never used. A Word template is named brief.docx, and a Markdown one "
                "brief.md; docs/templates.md lists the rest."
            )
        # These are printed in the brief, whose readers have no use for this machine's paths.
        return [warning.replace(str(self._own), self._own.name) for warning in warnings]

    @contextmanager
    def _faults_located(self, name: str) -> Iterator[None]:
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


class Layers(BaseLoader):
    """The first folder that has the file. `bundled/NAME` is always ours, so that a team can extend it."""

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
                return read_text(path), str(path), None
        raise TemplateNotFound(template)


class Compiled(BytecodeCache):
    """Compiling takes longer than rendering a small brief, so a process does it once for each source."""

    def __init__(self) -> None:
        self._code: dict[tuple[str, str], CodeType | None] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key, bucket.checksum] = bucket.code


COMPILED: dict[object, Compiled] = defaultdict(Compiled)  # by the way of escaping, which is compiled in


class Sandbox(ImmutableSandboxedEnvironment):
    """Whether an attribute is safe depends only on its owner's type. Asking took a third of the rendering."""

    _safe: ClassVar[dict[tuple[type, str], bool]] = {}

    def is_safe_attribute(self, obj: object, attr: str, value: object) -> bool:
        key = type(obj), attr
        if key not in self._safe:
            self._safe[key] = super().is_safe_attribute(obj, attr, value)
        return self._safe[key]


def environment(loader: BaseLoader, finalize: Callable[[object], object]) -> Environment:
    jinja = Sandbox(
        loader=loader,
        undefined=StrictUndefined,
        autoescape=True,  # which also marks a macro's output as finished, so that nothing is escaped twice
        finalize=finalize,
        bytecode_cache=COMPILED[finalize],
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters.update(FILTERS)
    return jinja


def html_value(value: object) -> object:
    if type(value) is str:
        return printable(value)
    return "" if value is None else value


def markdown_value(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup(markdown_text("" if value is None else str(value)))


def plain_value(value: object) -> Markup:
    """Notes are searched with grep, so their text is not escaped; but no value can start a line or a tag."""
    if isinstance(value, Markup):
        return value
    return Markup(one_line("" if value is None else str(value)).replace("<", "‹").replace("](", "] ("))


def markdown_link(text: object, address: str) -> Markup:
    """`[text](address)`, or the text alone if there is no address. Views give addresses already quoted."""
    return Markup(f"[{markdown_value(text)}]({address})") if address else markdown_value(text)


def markdown_chart(subject: views.Number | Activity | None) -> Markup:
    """A chart for Word, PDF and email, on a line of its own. The Markdown file leaves it out."""
    if isinstance(subject, Activity):
        totals = {name: sum(counts) for name, counts, _ in subject.rows}
        bars = [ChartBar(name, str(total), total / max(totals.values())) for name, total in totals.items()]
        title = f"Moves reported since {formatting.day(subject.weeks[0])}, minor ones aside"
        return Markup(chart_comment(Chart(title, bars, upright=False)))
    if not (subject and subject.trend):
        return Markup()
    bars = [
        ChartBar(bar.period, bar.amount, bar.height / (100 if bar.top < subject.trend.zero else -100))
        for bar in subject.trend.bars
    ]
    return Markup(chart_comment(Chart(f"{subject.name}: {subject.metric}", bars)))
