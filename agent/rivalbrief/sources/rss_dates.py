"""The dates of a feed's items, which are often in the publisher's own language and order."""

import re
import threading
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from rivalbrief.text.dates import DateOrder, date_order, is_date, parse_date

WEEKDAY = re.compile(r"^[^\W\d]+\.?,? +(?=\d)")
NAMED_MONTH = re.compile(r"(?=.*\b\d{4}\b)(?!.*\d[-/.]\d\d?[-/.]\d).*[^\W\d_]{3}")
LONGEST = 80

_dateparser_lock = threading.Lock()  # its caches are not safe for threads


def read_dates(texts: Sequence[str], language: str) -> list[date | None]:
    """Each day in the publisher's own time zone. One with two readings needs another to prove the order."""
    texts = [text if is_date(text) else WEEKDAY.sub("", text) for text in texts]
    order = date_order(texts)
    return [_read(text, order, language[:2].lower()) for text in texts]


def _read(text: str, order: DateOrder | None, language: str) -> date | None:
    try:
        return parse_date(text, order)
    except ValueError:
        return _in_any_language(text, language) if len(text) < LONGEST and NAMED_MONTH.match(text) else None


@lru_cache(maxsize=4096)
def _in_any_language(text: str, language: str) -> date | None:
    import dateparser
    from dateparser.data.languages_info import language_order

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    with _dateparser_lock:
        for languages in ([language], None) if language in language_order else (None,):
            if moment := dateparser.parse(text, languages=languages, settings=settings):
                return date(moment.year, moment.month, moment.day)
    return None
