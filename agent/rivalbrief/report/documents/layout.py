"""Writes a report as Markdown, Word, PDF and slides, laid out by the team's own files where it has any."""

import json
import logging
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from PIL import Image
from pydantic import TypeAdapter

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import read_text
from rivalbrief.report.documents.blocks import Block, HeadingBlock, Picture, parse, without_charts
from rivalbrief.report.documents.sections import (
    OWN_TEXT,
    OutlineEntry,
    SectionNames,
    Sections,
    fill_markdown,
    headings,
    split,
)
from rivalbrief.report.documents.word_template import WordTemplate
from rivalbrief.workspace import bundled

if TYPE_CHECKING:
    from rivalbrief.report.documents.slide_template import SlideTemplate

log = logging.getLogger(__name__)

DRAFT_MARK = "Draft: not yet reviewed. Please do not forward."
HOUSE_STYLE, SYNONYMS, PDF_LAYOUT = "brief.docx", "headings.toml", "document.typ"


@dataclass(frozen=True)
class Manuscript:
    """A report's Markdown as its Jinja templates render it, before any team's layout is applied."""

    markdown: str
    extra: str
    """Sections that are printed only where a team's template names them."""
    day: date
    draft: bool
    left_out: Callable[[str], str]
    """Gives the sections that hold those of the team's own words which some Markdown lacks."""
    slides: str = ""
    """The Markdown of its slides, if its kind has any."""

    @property
    def sections(self) -> Sections:
        """The Markdown split into sections, for a team's template to name."""
        return replace(split(self.markdown, self.extra), left_out=self.left_out)


class DocumentLayout:
    """Lays out one kind of report in each format.

    `own` is the team's folder of templates, and `name` is the kind's template, such as "brief".
    """

    def __init__(self, own: Path, name: str) -> None:
        self._own, self._name = own, name

    def markdown(self, manuscript: Manuscript) -> str:
        """Return the report's Markdown in the team's layout, with its charts and without the draft mark."""
        if not (path := self._teams_file(f"{self._name}.md")):
            return manuscript.markdown
        template, sections = self._text(path), manuscript.sections
        filled = fill_markdown(template, sections, self._names(sections))
        return filled or f"{template.rstrip()}\n\n{manuscript.markdown}"

    def files(self, manuscript: Manuscript, formats: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the name and content of each file that the given formats need."""
        markdown = self.markdown(manuscript)
        blocks, warning = parse(markdown), DRAFT_MARK if manuscript.draft else ""
        first = next((block.spans for block in blocks if isinstance(block, HeadingBlock)), [])
        title = "".join(span.text for span in first)
        if "md" in formats:
            banner = f"> **{warning}**\n\n" if warning else ""
            yield "brief.md", (banner + without_charts(markdown)).encode("utf-8", "replace")
            yield from self.pictures.items()
        if "docx" in formats:
            yield "brief.docx", self._word(manuscript, markdown).saved(title, manuscript.day, warning)
        if "pdf" in formats:
            layout = self._teams_file(PDF_LAYOUT) or bundled("templates") / PDF_LAYOUT
            about = {"title": title, "warning": warning, "template": self._name}
            yield "brief.pdf", _pdf(layout, blocks, self.pictures, manuscript.day, about)
        if "pptx" in formats and manuscript.slides:
            yield "brief.pptx", self.slide_template().filled(manuscript.slides, title, manuscript.day)

    def slide_template(self) -> "SlideTemplate":
        """Open the team's PowerPoint file, or else the bundled one. Raises `InputError`."""
        from rivalbrief.report.documents.slide_template import SlideTemplate

        name = f"{self._name}.pptx"
        return SlideTemplate(self._teams_file(name) or bundled("templates") / name)

    def _word(self, manuscript: Manuscript, markdown: str) -> WordTemplate:
        """Build the Word file. A kind with no template of its own takes brief.docx's styles and header."""
        own = self._teams_file(f"{self._name}.docx")
        try:
            document = WordTemplate(
                own or self._teams_file(HOUSE_STYLE) or bundled("templates") / HOUSE_STYLE, self.pictures
            )
        except InputError:  # `warnings` names it
            own, document = None, WordTemplate(bundled("templates") / HOUSE_STYLE, self.pictures)
        sections = manuscript.sections
        if not own:
            document.clear()
        if not (own and document.fill(sections, self._names(sections))):
            document.append(parse(markdown))
        return document

    def warnings(self, titles: Iterable[str]) -> Iterator[str]:
        """Yield a warning for each unusable part of the team's files, given the titles of all sections."""
        names = SectionNames(titles, self._synonyms)
        if path := self._teams_file(f"{self._name}.md"):
            template = self._text(path)
            yield from self._unused(path, [heading.entry for heading in headings(template)], names)
            if "{{" in template or "{%" in template:
                yield f"{path} is copied as it stands, Jinja tags too. To use them, name it {path.name}.j2."
            for name in self._named_pictures() - self.pictures.keys():
                yield f"{path}: the picture {name} is left out of Word and PDF. Use a PNG or JPEG beside it."
        if path := self._teams_file(f"{self._name}.docx"):
            try:
                yield from self._unused(path, list(WordTemplate(path, {}).headings(names).values()), names)
            except InputError as error:
                yield f"{error} Until then the bundled layout is used."
        if (bundled("templates") / f"{self._name}.pptx").is_file() and self._teams_file(f"{self._name}.pptx"):
            try:
                self.slide_template()
            except InputError as error:
                yield str(error)

    def _unused(self, path: Path, outline: list[OutlineEntry], names: SectionNames) -> Iterator[str]:
        assigned, unused = names.assign(outline)
        if unused:
            yield (
                f"{path}: nothing is put under “{'”, “'.join(unused)}”. Name a section once "
                f"(see docs/templates.md), or list it in {SYNONYMS}, as a synonym or as “{OWN_TEXT}”."
            )
        if not assigned:
            yield f"{path} has no heading that names a section, so the whole report follows its text."

    @cached_property
    def pictures(self) -> dict[str, bytes]:
        """The pictures, such as a logo, that the team's Markdown template shows from its own folder."""
        return {
            name: (self._own / name).read_bytes()
            for name in sorted(self._named_pictures())
            if not {"..", "/"} & set(PurePosixPath(name).parts) and _is_picture(self._own / name)
        }

    def _named_pictures(self) -> set[str]:
        path = self._teams_file(f"{self._name}.md")
        return {block.path for block in parse(self._text(path) if path else "") if isinstance(block, Picture)}

    def _names(self, sections: Sections) -> SectionNames:
        """Build the matcher of headings. It knows a section with synonyms even in a week that lacks it."""
        return SectionNames([*self._synonyms, *sections.bodies], self._synonyms)

    @cached_property
    def _synonyms(self) -> dict[str, list[str]]:
        synonyms = _read_synonyms(bundled("templates") / SYNONYMS, self._name)
        if path := self._teams_file(SYNONYMS):
            for title, names in _read_synonyms(path, self._name).items():
                synonyms[title] = [*synonyms.get(title, ()), *names]
        return synonyms

    def _teams_file(self, name: str) -> Path | None:
        """Return the team's file of that name, unless it is missing or still the example from `init`."""
        path, example = self._own / name, bundled("templates") / name
        if not path.is_file() or (example.is_file() and example.read_bytes() == path.read_bytes()):
            return None
        return path

    @staticmethod
    def _text(path: Path) -> str:
        return "\n".join(read_text(path).splitlines())


def _pdf(
    layout: Path, blocks: Sequence[Block], pictures: Mapping[str, bytes], day: date, about: Mapping[str, str]
) -> bytes:
    """Typeset blocks as a PDF with Typst. They are passed as JSON, so no text is ever read as markup."""
    import typst

    content = {
        "blocks": [asdict(block) for block in blocks],
        "pictures": {path: list(picture) for path, picture in pictures.items()},
        "date": [day.year, day.month, day.day],
        **about,
    }
    source, inputs = read_text(layout).encode(), {"document": json.dumps(content)}
    try:
        try:
            return bytes(typst.compile(source, sys_inputs=inputs, pdf_standards=["a-2b"]))
        except typst.TypstError as refusal:  # only the archival standard notices a missing glyph
            lenient = bytes(typst.compile(source, sys_inputs=inputs))
            log.warning(
                "brief.pdf may show boxes for some letters: %s. Install a font that has them.", refusal
            )
            return lenient
    except typst.TypstError as error:
        raise InputError(f"{layout}: {error}. Fix it, or remove the file to use the bundled one.") from None


def _is_picture(path: Path) -> bool:
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as picture:
            picture.load()
    except OSError:
        return False
    return True


def _read_synonyms(path: Path, kind: str) -> dict[str, list[str]]:
    try:
        by_kind = TypeAdapter(dict[str, dict[str, list[str]]]).validate_python(tomllib.loads(read_text(path)))
        return by_kind.get(kind, {})
    except ValueError as error:
        cause = error if isinstance(error, tomllib.TOMLDecodeError) else "it has the wrong shape"
        raise InputError(
            f'{path}: {cause}. Under [brief], write lines such as "Top moves" = ["Big news"].'
        ) from None
