"""Finds the questions in the team's notes, or in what the agent writes to an analyst."""

import re

from rivalbrief.text.markup import one_line
from rivalbrief.text.sentences import sentence_spans
from rivalbrief.verify.injection import without_instructions

MOST_QUESTIONS = 8
LONGEST_QUESTION = 300
BULLET = re.compile(r"^[\s>#*_+•-]*(?:\d+[.)] )?(?:\[ \] )?")
LABEL = re.compile(r"^open questions?\b[^:]{0,30}(?::[*_ ]*|$)", re.IGNORECASE)
TICKED = re.compile(r"^\W*\[x\].*", re.IGNORECASE | re.MULTILINE)


def questions_in(text: str) -> list[str]:
    """Sentences that end in a question mark or follow the label "Open question", unless ticked off."""
    text = without_instructions(TICKED.sub("", text))
    questions, listed = [], False
    for start, end in sentence_spans(text):
        line = text[text.rfind("\n", 0, start) + 1 : end]
        bare = one_line(BULLET.sub("", text[start:end]))
        sentence = LABEL.sub("", bare).rstrip("*_")
        item = line.lstrip().startswith(("- ", "* ", "+ ", "• ")) or line.lstrip()[:1].isdigit()
        if not sentence and bare:  # a heading, so the items below it are questions
            listed = True
        elif not item:
            listed = False
        first_of_item = listed and one_line(BULLET.sub("", line)) == bare
        if " " in sentence and (sentence.endswith(("?", "？")) or first_of_item or LABEL.match(bare)):
            questions.append(sentence[:LONGEST_QUESTION])
    return list(dict.fromkeys(questions))[:MOST_QUESTIONS]
