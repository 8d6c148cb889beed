"""Has the chat model confirm and order the leading suggestions, in one call.

The reply is a list of numbers, so every name, reason and citation is one that code supplied.
"""

from collections.abc import Sequence

from pydantic import BaseModel

from rivalbrief.domain.unwatched import Suggestion
from rivalbrief.research.services import Services
from rivalbrief.verify.injection import prompt_line

MOST_ASKED = 20
MOST_RIVALS_NAMED = 15
LONGEST_LINE, LONGEST_PROFILE = 300, 1_000  # characters


# The schema of the model's reply. A docstring here would be sent to the model.
class LikelyRivals(BaseModel):
    rivals: list[int]


def confirmed(services: Services, suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    """Return those of the leading suggestions that the model takes for rivals, in its order.

    Raises `ServiceError` and `BudgetError`.
    """
    model = services.metered(services.budget.for_competitor(""))
    assert model
    question = _about_us(services)
    asked: dict[int, Suggestion] = {}
    for number, suggestion in enumerate(suggestions[:MOST_ASKED], 1):
        entry = _entry(number, suggestion)
        if asked and len(f"{question}{entry}".encode()) > model.room:
            break
        question += entry
        asked[number] = suggestion
    reply = model.ask("scout", question, LikelyRivals)
    return [asked[number] for number in dict.fromkeys(reply.rivals) if number in asked]


def _about_us(services: Services) -> str:
    company = services.workspace.settings.company
    rivals = sorted(services.competitors, key=lambda rival: rival.tier)[:MOST_RIVALS_NAMED]
    described = (
        f"{rival.name} ({rival.description})" if rival.description else rival.name for rival in rivals
    )
    return (
        f"Us: {company.name or 'not named'}. {company.profile[:LONGEST_PROFILE]}\n"
        f"Rivals that we watch: {'; '.join(described)[:LONGEST_PROFILE]}\n\nCandidates:"
    )


def _entry(number: int, suggestion: Suggestion) -> str:
    reasons = (f"\n   - {prompt_line(str(reason))[:LONGEST_LINE]}" for reason in suggestion.reasons[:3])
    return f"\n{number}. {prompt_line(suggestion.name)}{''.join(reasons)}"
