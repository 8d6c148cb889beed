"""Reads a text file in whatever encoding it was saved."""

import codecs
import html
import re
import unicodedata
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.parsing.limits import read_bytes

MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a gzip archive",
}
LEGACY = ["gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252"]
SAMPLE = 100_000
STRAY_BYTE = re.compile("[\udc80-\udcff]")
ENTITY = re.compile(r"&#?\w+;")
EMPHASIS = re.compile(r"</?(?:a|b|i|em|strong|span)\b[^<>]*>|^\*\*|\*\*$")
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
WESTERN_PUNCTUATION = "‘’“”–—…•€£¥©®™°·«»§\xa0"


def read_text(path: Path, where: str | None = None) -> str:
    """The text of a file, gzipped or not. Messages call the file `where`."""
    return decode(read_bytes(path, where), where or str(path))


def decode(data: bytes, where: str, encoding: str | None = None) -> str:
    """Text without a byte order mark, every line ending in a plain newline."""
    for signature, kind in NOT_TEXT.items():
        if data.startswith(signature):
            raise InputError(f"{where} is {kind}, not text. Save it as text in UTF-8.")
    encoding = encoding or _wide_encoding(data)
    try:
        text = data.decode(encoding) if encoding else _decode_narrow(data)
    except UnicodeError as error:
        raise InputError(
            f"{where} is not valid {encoding}: it may be cut short. Save it as UTF-8."
        ) from error
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")
    if "\x00" in text:
        raise InputError(f"{where} is not a text file. Save it as text in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def visible(cell: str) -> str:
    """A cell without the control codes and zero-width characters that pasting leaves in it."""
    return unicodedata.normalize("NFC", INVISIBLE.sub("", cell)).strip()


def plain_name(cell: str) -> str:
    """A name on one line, without the markup of the page that it was copied from."""
    text = ENTITY.sub(lambda entity: html.unescape(entity[0]), visible(cell))
    return " ".join(EMPHASIS.sub("", text).split())


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:4000]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        text = data.decode("utf-8", "surrogateescape")
    stray = len(STRAY_BYTE.findall(text))
    sound = len(text) - len(text.encode("ascii", "ignore")) - stray
    if sound >= stray:  # UTF-8, into which a few Windows characters were pasted
        return STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode("cp1252", "replace"), text)
    return data.decode(_legacy_encoding(data), "replace")


def _legacy_encoding(data: bytes) -> str:
    """Statistics misjudge short Western text, so they are asked only where it cannot be that."""
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:SAMPLE]
    sample = sample if len(sample) < SAMPLE else sample.rpartition(b"\n")[0] or sample
    high = len(re.findall(rb"[\x80-\xff]", sample))
    western = sample.decode("cp1252", "replace")
    in_runs = sum(
        len(run) for run in re.findall(r"[^\x00-\x7f]{3,}", western) if run.strip(WESTERN_PUNCTUATION)
    )
    if in_runs < high / 3:
        return max(("cp1252", "mac_roman"), key=lambda name: _western_score(sample.decode(name, "replace")))

    from charset_normalizer import from_bytes

    if _is_common_chinese(sample):
        return "gb18030"
    if _is_common_big5(sample):
        return "big5"
    best = from_bytes(sample, cp_isolation=LEGACY).best()
    return best.encoding if best else "cp1252"


def _western_score(text: str) -> int:
    """How many of the characters beyond ASCII stand where Western text would have them."""
    accents = re.findall(r"(?<=[A-Za-z])[ß-ÿ]|[À-ÿ](?=[a-z])(?<![a-z][À-Þ])", text)
    return len(accents) + sum(map(text.count, WESTERN_PUNCTUATION))


def _is_common_chinese(sample: bytes) -> bool:
    """Whether, read as GB 18030, the text has everyday characters that the other encodings seldom yield."""
    try:
        text = sample.decode("gb18030")
    except UnicodeDecodeError:
        return False
    wide = [character.encode("gb2312", "replace")[0] for character in text if not character.isascii()]
    everyday = sum(lead in (0xA1, 0xA3) or 0xB0 <= lead <= 0xD7 for lead in wide)
    is_not_korean = any(0xC9 <= lead <= 0xD7 for lead in wide) or "。" in text or "，" in text
    return is_not_korean and everyday >= 0.9 * len(wide)


def _is_common_big5(sample: bytes) -> bool:
    """Whether the text has everyday Big5 characters, some with a second byte that only Big5 would use."""
    pairs = re.findall(rb"[\x80-\xff].?", sample, re.DOTALL)
    everyday = [pair for pair in pairs if re.fullmatch(rb"[\xa1-\xc6][\x40-\x7e\xa1-\xfe]", pair)]
    return len(everyday) >= 0.9 * len(pairs) and any(pair[1] < 0x80 for pair in everyday)
