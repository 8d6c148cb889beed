"""Builds the views of tips, and finds the team's words that a team's own template left out of a brief.

An intro, a comment or a tip is in one brief only, so a template from before they existed must not lose them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rivalbrief.domain.report import Tip
from rivalbrief.report import views
from rivalbrief.report.formatting import clip, words
from rivalbrief.report.output_folder import Links

FIELD_WORDS, FEWEST_TIP_WORDS = 500, 80
NO_SENDER = "A colleague"


@dataclass(frozen=True)
class TeamWords:
    """The parts of a weekly brief that people wrote."""

    intro: Sequence[str] = ()
    commented: Sequence[views.Move] = ()
    tips: Sequence[views.FieldTip] = ()

    def __bool__(self) -> bool:
        return bool(self.intro or self.commented or self.tips)

    def missing_from(self, page: str, escape: Callable[[str], str]) -> "TeamWords":
        """Return those parts that a rendered page lacks. `escape` writes a text as the page would."""

        def lacks(*texts: str) -> bool:
            return not all(escape(text) in page for text in texts)

        return TeamWords(
            self.intro if lacks(*self.intro) else (),
            [move for move in self.commented if lacks(move.headline, move.comment)],
            [tip for tip in self.tips if lacks(tip.sender, *tip.paragraphs)],
        )


def whole_tips(links: Links) -> list[views.FieldTip]:
    """Build the view of each of a report's tips, with all its text."""
    return [_view(tip, tip.text.split("\n\n"), "") for tip in links.report.tips]


def tips_in_brief(links: Links) -> list[views.FieldTip]:
    """Build the view of each of a report's tips. Where they are too long together, the longest are cut."""
    tips = links.report.tips
    left, allowances = FIELD_WORDS, {}
    for place, tip in enumerate(sorted(tips, key=lambda tip: words(tip.text))):
        allowances[tip.id] = max(FEWEST_TIP_WORDS, left // (len(tips) - place))
        left -= min(allowances[tip.id], words(tip.text))
    return [_shortened(tip, allowances[tip.id], f"{links.file('events.html')}#field") for tip in tips]


def _shortened(tip: Tip, allowance: int, address: str) -> views.FieldTip:
    """Build the view of a tip's first `allowance` words, with the `address` of the rest if there is any."""
    whole, shown = tip.text.split("\n\n"), []
    for paragraph in whole:
        if allowance > 0:
            shown.append(clip(paragraph, allowance))
            allowance -= words(paragraph)
    return _view(tip, shown, "" if shown == whole else address)


def _view(tip: Tip, paragraphs: list[str], whole: str) -> views.FieldTip:
    return views.FieldTip(tip.id, tip.sender or NO_SENDER, tip.received, paragraphs, whole)
