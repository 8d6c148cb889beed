"""The countries that a job's location names."""

import json
import re
from functools import cache, lru_cache
from importlib.resources import files

from rivalbrief.text.names import without_accents

LOCATIONS = re.compile(r"[;|•/]| or | & ")
PARTS = re.compile(r"[,():]| [-–] |\b(?:remote|hybrid|on-?site|office|hq|only)\b", re.IGNORECASE)


def place_key(name: str) -> str:
    return " ".join(re.findall(r"\w+", without_accents(name).casefold().replace(".", "")))


@lru_cache(maxsize=4096)
def countries_in(location: str) -> frozenset[str]:
    """The names of the countries. There is none for "Remote", "EMEA" or a town that the table lacks."""
    codes = {code for each in LOCATIONS.split(location) for code in _codes(each)}
    return frozenset(_tables()["countries"][code] for code in codes)


def country_named(name: str) -> frozenset[str]:
    """For a field that holds a country, where "DE" is no American state."""
    known = _tables()["countries"].get(name.strip().upper())
    return frozenset([known]) if known else countries_in(name)


def _codes(location: str) -> set[str]:
    """A region settles which city is meant, and a city which region: "Berlin, DE" and "Dover, DE"."""
    tables, keys = _tables(), [place_key(part) for part in PARTS.split(location)]
    regions = [tables["regions"][key].split() for key in keys if key in tables["regions"]]
    cities = [tables["cities"][key].split() for key in keys if key in tables["cities"]]
    if not regions:
        return {codes[0] for codes in cities}
    agreed = (code for code in regions[-1] if any(code in codes for codes in [*regions[:-1], *cities]))
    return {next(agreed, regions[-1][0])}


@cache
def _tables() -> dict[str, dict[str, str]]:
    """Each name with the codes of the countries that have such a place, the likeliest first."""
    tables: dict[str, dict[str, str]] = json.loads(files(__package__).joinpath("places.json").read_bytes())
    return tables
