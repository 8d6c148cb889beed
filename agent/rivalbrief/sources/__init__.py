"""The news sources, and the word lists of `vocabulary.toml` that their readers share.

`protocol.py` says what a source must offer, and `registry.py` opens the sources of a workspace.
"""

import tomllib
from importlib.resources import files

_WORDS = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))

FIELDS: dict[str, list[str]] = {field: names.split() for field, names in _WORDS["fields"].items()}
LISTS: list[str] = _WORDS["lists"].split()
DATE_TAGS: list[str] = _WORDS["date_tags"].split()
NEWSROOM: frozenset[str] = frozenset(_WORDS["newsroom"].split())
PARTS: dict[str, list[str]] = {part: names.split() for part, names in _WORDS["parts"].items()}
