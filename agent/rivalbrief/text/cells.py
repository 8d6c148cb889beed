"""What every reader of a cell needs: its plain spelling, whether it is blank, and the word lists."""

import re
import tomllib
import unicodedata
from importlib.resources import files

WORDS = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
BLANKS = frozenset(WORDS["blanks"])
UNLISTED = re.compile(rf"\W*(?:{'|'.join(WORDS['unlisted'])})\b")


def fold(text: str) -> str:
    """Lower case, with plain digits, dashes and spaces."""
    if not text.isascii():
        text = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", text)).replace("’", "'")
    return " ".join(text.casefold().split())


def is_ticker_blank(cell: str) -> bool:
    """Whether a cell says that there is no ticker, as "Private" and "n/a" do. NA is a real one."""
    return cell != "NA" and (fold(cell) in BLANKS or bool(UNLISTED.match(fold(cell))))
