"""Keeps a weak model's labels from making a headline of a detail. Such a finding stays, as `other`."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from rivalbrief.domain.news import Document, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.verify.subject import Subject

CUES = {
    kind: re.compile(rf"(?<![a-z])(?:{'|'.join(map(re.escape, cues.split()))})", re.IGNORECASE)
    for kind, cues in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
ENGLISH = re.compile(r"\b(?:the|and|has|its|with)\b")


def with_sound_types(
    findings: Sequence[Finding], competitor: Competitor, document: Document
) -> list[Finding]:
    """Demotes a type that the article has no word for, and a detail beside a finding on the company."""
    subject, content = Subject(competitor), document.content
    named = [subject.named_in(f"{each.headline}\n{each.quote}") for each in findings]

    def is_sound(finding: Finding, names_company: bool) -> bool:
        cues = CUES.get(finding.type)
        wild = cues is not None and not cues.search(content) and ENGLISH.search(content)
        return not wild and (names_company or not any(named))

    return [
        each if is_sound(each, names_company) else each.model_copy(update={"type": "other"})
        for each, names_company in zip(findings, named, strict=True)
    ]
