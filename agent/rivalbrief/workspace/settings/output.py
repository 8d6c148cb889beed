"""Settings for where briefs go."""

from importlib.util import find_spec

from pydantic import field_validator

from rivalbrief.workspace.settings.section import Section

FORMATS = ("html", "md", "docx", "pdf")
OTHER_NAMES = {"markdown": "md", "word": "docx"}


class OutputSettings(Section):
    """Where briefs go."""

    folder: str = "reports"
    """A path in the workspace, or an absolute one such as a shared drive."""
    url: str = ""
    """The address at which readers open that folder, for links in notifications."""
    formats: tuple[str, ...] = ()
    """Any of `html`, `md`, `docx` and `pdf` (with the `pdf` extra). By default all that can be written.
    The HTML pages are always written."""

    @field_validator("formats")
    @classmethod
    def _known_formats(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        formats = tuple(OTHER_NAMES.get(name.lower(), name.lower()) for name in names)
        if unknown := [name for name in formats if name not in FORMATS]:
            raise ValueError(f'"{unknown[0]}" is not a format. Choose from {", ".join(FORMATS)}')
        if "pdf" in formats and not find_spec("typst"):
            raise ValueError("a PDF needs the pdf extra: pip install 'rivalbrief[pdf]'")
        return formats

    @property
    def written(self) -> tuple[str, ...]:
        return self.formats or tuple(name for name in FORMATS if name != "pdf" or find_spec("typst"))
