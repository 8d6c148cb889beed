"""All that the main agent can see: notes, skills, retrieved articles and its scratch space, in memory."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import accumulate, islice

from deepagents.backends.protocol import (
    BackendProtocol,
    FileDownloadResponse,
    FileInfo,
    GlobResult,
    GrepMatch,
    GrepResult,
    ReadResult,
    WriteResult,
)
from deepagents.backends.utils import create_file_data, slice_read_response

from rivalbrief.domain.news import Document
from rivalbrief.research.state import retrieved_path
from rivalbrief.verify.injection import prompt_line, without_instructions

SCRATCH = ("/large_tool_results/", "/conversation_history/")
MOST_MATCHES = 20
MOST_FILES = 40


class AgentFiles(BackendProtocol):
    """No path leads to the disk, so there is nothing to escape to and nothing of the team's to change.

    A retrieved article can be listed and searched here, but only an analyst is shown its text.
    """

    def __init__(self, texts: Mapping[str, str], documents: Mapping[str, Document], page_chars: int) -> None:
        self._texts = dict(texts)
        self._documents = documents
        self._page_chars = page_chars

    @property
    def retrieved(self) -> dict[str, Document]:
        return {retrieved_path(document): document for document in list(self._documents.values())}

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> ReadResult:
        if document := self.retrieved.get(file_path):
            heading = f"{prompt_line(document.title)}\n{document.url[:300]}\n{document.published}"
            text = f"{heading}\nOnly an analyst reads the text: send it this path."
        elif file_path in self._texts:
            text = without_instructions(self._texts[file_path])
        else:
            return ReadResult(error=f"File '{file_path}' not found")
        sizes = accumulate(len(line) for line in text.splitlines()[offset : offset + limit])
        fitting = sum(size <= self._page_chars for size in sizes)
        return slice_read_response(create_file_data(text), offset, max(1, fitting))

    def glob(self, pattern: str, path: str | None = None) -> GlobResult:
        paths = [each for each in (*self._texts, *self.retrieved) if _selected(each, path, pattern)]
        return GlobResult(
            matches=[FileInfo(path=each) for each in paths[:MOST_FILES]], truncated=len(paths) > MOST_FILES
        )

    def grep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> GrepResult:
        most = min(max_count or MOST_MATCHES, MOST_MATCHES)
        matches = list(islice(self._matches(pattern.casefold(), path, glob), most + 1))
        return GrepResult(matches=matches[:most], truncated=len(matches) > most)

    def write(self, file_path: str, content: str) -> WriteResult:
        """Used by the harness to offload large results. The model is offered no tool that writes."""
        if not file_path.startswith(SCRATCH):
            return WriteResult(error=f"{file_path} is read-only")
        self._texts[file_path] = content
        return WriteResult(path=file_path)

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [FileDownloadResponse(path=path, error="file_not_found") for path in paths]

    def _matches(self, wanted: str, folder: str | None, pattern: str | None) -> Iterator[GrepMatch]:
        for path, text in list(self._texts.items()):
            if _selected(path, folder, pattern) and wanted in text.casefold():
                for number, line in enumerate(without_instructions(text).splitlines(), 1):
                    if wanted in line.casefold():
                        yield GrepMatch(path=path, line=number, text=line)
        for path, document in self.retrieved.items():
            if _selected(path, folder, pattern) and wanted in document.content.casefold():
                yield GrepMatch(path=path, line=1, text=prompt_line(document.title))


def _selected(path: str, folder: str | None, pattern: str | None) -> bool:
    """Whether a path is in the folder and matches the pattern, at any depth and in any case."""
    folder = (folder or "").rstrip("/")
    inside = path == folder or path.startswith(f"{folder}/")
    ending = (pattern or "*").replace("**/", "*").lstrip("/")
    return inside and fnmatchcase(path.casefold(), f"*/{ending}".casefold())
