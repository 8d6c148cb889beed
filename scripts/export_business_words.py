"""Writes the list of words that are common in business news, which any web search may hold.

    python scripts/export_business_words.py

They are the ordinary words that the invented cases in `benchmarks/cases/` use several times in lower case.
"""

import json
import re
import textwrap
from collections import Counter
from pathlib import Path

from rivalbrief.search.outgoing import BUSINESS_WORDS
from rivalbrief.text.words import base_form, is_ordinary

CASES = Path(__file__).parents[1] / "benchmarks" / "cases"
FILES = ("invented", "same_story", "same_story_deeds", "sentences", "stages", "entailment")
FIELDS = ("title", "text", "claim", "source", "type", "deed")
FEWEST_CASES = 2

if __name__ == "__main__":
    counts: Counter[str] = Counter()
    for name in FILES:
        for case in map(json.loads, (CASES / f"{name}.jsonl").read_text("utf-8").splitlines()):
            text = " ".join(str(case.get(field, "")) for field in FIELDS)
            counts.update({base_form(word) for word in re.findall(r"\b[a-z]+\b", text)})
    words = sorted(word for word, count in counts.items() if count >= FEWEST_CASES and is_ordinary(word))
    BUSINESS_WORDS.write_text(textwrap.fill(" ".join(words), 120) + "\n", "utf-8")
