"""Keeps compiled templates, since compiling takes longer than rendering a brief.

The bundled ones are also kept between runs, in Jinja's private folder under the system's temporary folder.
Compiled code is never read from a workspace, which may have come from somebody else.
"""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from types import CodeType

from jinja2 import Environment
from jinja2.bccache import Bucket, BytecodeCache, FileSystemBytecodeCache

from rivalbrief.domain.scope import digest
from rivalbrief.report.reuse import fingerprint
from rivalbrief.workspace import bundled


class CompiledTemplates(BytecodeCache):
    """The compiled templates of one way of escaping, which is part of their code."""

    def __init__(self, escaping: str) -> None:
        self._code: dict[tuple[str, str], CodeType | None] = {}
        self._bundled: set[str] = set()
        compiler = version("jinja2"), version("rivalbrief"), fingerprint([Path(__file__).parent])
        self._edition = digest(escaping, *compiler)
        self._pattern = f"rivalbrief-{escaping}-%s.cache"

    def get_bucket(self, environment: Environment, name: str, filename: str | None, source: str) -> Bucket:
        """Return the place of a template's code, which is empty if its source or the compiler has changed."""
        if filename and Path(filename).is_relative_to(bundled("templates")):
            self._bundled.add(self.get_cache_key(name, filename))
        return super().get_bucket(environment, name, filename, self._edition + source)

    def load_bytecode(self, bucket: Bucket) -> None:
        """Fill a bucket from memory, or else from disk. What cannot be read is compiled again."""
        bucket.code = self._code.get((bucket.key, bucket.checksum))
        if bucket.code is None and bucket.key in self._bundled:
            with suppress(Exception):  # a damaged file can raise whatever unpickling can
                FileSystemBytecodeCache(pattern=self._pattern).load_bytecode(bucket)
            self._code[bucket.key, bucket.checksum] = bucket.code

    def dump_bytecode(self, bucket: Bucket) -> None:
        """Keep a bucket's code. Jinja raises `RuntimeError` if its folder is not private."""
        self._code[bucket.key, bucket.checksum] = bucket.code
        if bucket.key in self._bundled:
            with suppress(OSError, RuntimeError):
                FileSystemBytecodeCache(pattern=self._pattern).dump_bytecode(bucket)
