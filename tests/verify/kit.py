"""A competitor, its articles and a scripted judge, for the tests of the checks."""

import re
from datetime import date
from pathlib import Path

from rivalbrief.domain.news import Document, Finding
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.verify.claims import Claim
from rivalbrief.verify.findings import Verifier
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import CheckSettings, Settings

NORTHWIND = Competitor(name="Northwind Labs", aliases=("Northwind",))
WEEK = Window(start=date(2026, 3, 9), end=date(2026, 3, 15))


class Judge:
    """By default it agrees with everything, so that only code stands between a false claim and the brief."""

    def __init__(self, verdicts=lambda count: [True] * count, room=10_000):
        self.verdicts, self.room, self.questions = verdicts, room, []

    def ask(self, role, question, schema, sound=bool):
        assert role in ("judge", "reviewer")
        self.questions.append(question)
        return schema(supported=self.verdicts(len(re.findall(r"^\d+\. Claim", question, re.MULTILINE))))


def verifier(local_model="off", **settings):
    return Verifier(Workspace(Path(), Settings(checks=CheckSettings(local_model=local_model, **settings))))


def article(text, title="Northwind in the news", **fields):
    fields = {"url": "https://news.example/a", "published": date(2026, 3, 10)} | fields
    return Document(title=title, text=text, **fields)


def finding(document, quote, headline=None, **fields):
    return Finding(
        document=document.id, quote=quote, headline=headline or quote, **{"type": "funding"} | fields
    )


def check(document, quote, headline=None, *, asker=None, using=None, **fields):
    findings = [finding(document, quote, headline, **fields)]
    return (using or verifier()).check(NORTHWIND, findings, {document.id: document}, WEEK, asker)


def claims_of(pairs, names=("Northwind",), question=""):
    return [Claim(text, quote, names, question=question) for text, quote in pairs]
