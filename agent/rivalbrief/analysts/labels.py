"""Keeps a weak model's wild label from making a headline. Such a finding stays, as `other`."""

from collections.abc import Sequence

from rivalbrief.classify.event_type import checked_type
from rivalbrief.domain.news import Document, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.text.mentions import masked


def with_sound_types(
    findings: Sequence[Finding], competitor: Competitor, document: Document
) -> list[Finding]:
    return [
        each.model_copy(
            update={
                "type": checked_type(
                    each.type, masked(each.quote, competitor), masked(document.title, competitor)
                )
            }
        )
        for each in findings
    ]
