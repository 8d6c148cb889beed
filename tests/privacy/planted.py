"""A workspace with a different marker in every kind of team material, and every command to run on it.

To cover a new kind of material, add a line to `KINDS`. To cover a new command, add one to `COMMANDS`.
"""

import io
import json
import zipfile
from typing import NamedTuple

import pytest

from rivalbrief.files.documents import read_document
from tests.files.documents import deck, email, saved, slack, word, zipped
from tests.support.team import WEEK_1, WEEK_2, article

# The ways out. Each holds the files, output, messages, MCP replies and model requests of one audience.
SHARED, TEAM_MODEL, EXTERNAL, WEB, TRACED_QUERY = "shared", "team's model", "external", "web", "traced query"
APP, STRANGER = "the app's screens", "the app without sign-in"
NOWHERE, READERS = frozenset(), frozenset({SHARED, APP})
TEAM = READERS | {TEAM_MODEL}
ANYWHERE = TEAM | {EXTERNAL, WEB, TRACED_QUERY}


class Kind(NamedTuple):
    marker: str
    allowed: frozenset
    path: str = ""
    content: object = None
    """Makes the file's text or bytes from the marker. Without it, the scenario plants the marker itself."""


def remark(marker):
    return f"Northwind lost the {marker} account to us on price."


def news(marker):
    return f"Northwind has agreed to acquire {marker} for an undisclosed sum."


def dated_news(marker):
    return json.dumps(article(news(marker), title=f"Northwind to acquire {marker}"))


def deals(name="Alder", amount="21000", reason="Price", closed="2026-03-04", rival="Northwind"):
    heading = "Opportunity,Close Date,Stage,Amount,Competitor,Loss Reason"
    return f"{heading}\n{name},{closed},Closed Lost,{amount},{rival},{reason}\n"


def named_in_reason(marker):
    return deals(f"{marker} Ltd", reason=f"{marker} chose on price", closed="2025-12-01")


def person_in_reason(marker):
    return deals("Fir", reason=f"Our champion Dana {marker} left")


def unwatched_deal(marker):
    return deals("Elm", rival=marker)


def slide_template(marker):
    return deck(("Last year's board meeting", remark(marker), remark(marker)))


def revenue(marker):
    return f"Company,Period,Revenue\nNorthwind,2025 Q4,{marker}"


def mail(marker):
    return email(news(marker), news(marker))


def hidden_slide(marker):
    import pptx

    presentation = pptx.Presentation(
        io.BytesIO(deck(("Agenda", "Q2", ""), ("Northwind", remark(marker), "")))
    )
    presentation.slides[1].element.set("show", "0")
    return saved(presentation)


def spoken(marker):
    return deck(("Northwind", "Northwind sells to large fleets.", remark(marker)))


def slack_export(folder, message):
    lists = {"channels.json": '[{"id": "C1", "name": "compete"}]', "dms.json": '[{"id": "D024BE91L"}]'}
    return zipped(lists | {f"{folder}/2026-03-04.json": slack(message)})


def chat(marker):
    return slack_export("compete", news(marker))


def direct_message(marker):
    return slack_export("D024BE91L", remark(marker))


def forwarded_direct_message(marker):
    forward = {"is_share": True, "channel_id": "D024BE91L", "text": remark(marker)}
    messages = [{"ts": "1772618400.0", "text": "About Northwind", "attachments": [forward]}]
    channels = '[{"id": "C1", "name": "compete"}]'
    return zipped({"channels.json": channels, "compete/2026-03-04.json": json.dumps(messages)})


def linked(marker):
    story = article(news("Tern"), title="Northwind to acquire Tern")
    return json.dumps(story | {"url": f"https://wire.example/tern?id=7&token={marker}"})


KINDS = {
    "public note": Kind("Zorpublic", ANYWHERE, "notes/public/a.md", remark),
    "note": Kind("Zornote", TEAM, "notes/a.md", remark),
    "open question": Kind("Zorquestion", TEAM, "notes/internal/a.md", "Will Northwind buy {}?".format),
    "Word note": Kind("Zorword", TEAM, "notes/b.docx", lambda marker: word(remark(marker))),
    "slide": Kind("Zorslide", TEAM, "notes/c.pptx", lambda marker: deck(("Northwind", remark(marker), ""))),
    "hidden slide": Kind("Zorhidden", NOWHERE, "notes/public/d.pptx", hidden_slide),
    "speaker's notes": Kind("Zorspoken", NOWHERE, "notes/public/f.pptx", spoken),
    "zip": Kind("Zorzip", TEAM, "notes/public/internal.zip", lambda marker: zipped({"a.md": remark(marker)})),
    "_internal": Kind("Zorfolder", TEAM, "notes/public/_internal/a.md", remark),
    "deal's name": Kind("Zordeal", NOWHERE, "notes/public/deals.csv", deals),
    "deal's amount": Kind("8675309", NOWHERE, "data/market/crm.csv", lambda marker: deals("Birch", marker)),
    "loss reason": Kind("Zorreason", TEAM, "notes/deals.csv", lambda marker: deals("Cedar", reason=marker)),
    "customer in a reason": Kind("Zorbuyer", NOWHERE, "notes/older-deals.csv", named_in_reason),
    "person in a reason": Kind("Zorperson", TEAM, "notes/last-deals.csv", person_in_reason),
    "unwatched rival in a deal": Kind("Zorrival", TEAM, "notes/more-deals.csv", unwatched_deal),
    "slide of a template": Kind("Zoroldslide", NOWHERE, "templates/recap.pptx", slide_template),
    "recap's intro": Kind("Zorboard", READERS),
    "mail in notes": Kind("Zormemo", TEAM, "notes/e.eml", lambda marker: email("Call", remark(marker))),
    "mail as news": Kind("Zormail", TEAM, "data/news/a.eml", mail),
    "chat": Kind("Zorchat", TEAM, "data/news/slack.zip", chat),
    "direct message": Kind("Zordirect", NOWHERE, "notes/slack.zip", direct_message),
    "forwarded direct message": Kind("Zorshare", NOWHERE, "notes/shares.zip", forwarded_direct_message),
    "internal article": Kind("Zorarticle", TEAM, "data/news/Internal only/a.jsonl", dated_news),
    "internal export": Kind("7770001", TEAM, "data/market/_internal/a.csv", revenue),
    "token in an article's link": Kind("Zorlink", NOWHERE, "data/news/linked.jsonl", linked),
    "token in a note's link": Kind("Zorlogin", NOWHERE, "notes/0.md", "Northwind http://a.b/?key={}".format),
    "tip": Kind("Zortip", TEAM, "notes/tips/a.txt", "From: Bo\n\nWill Northwind undercut us at {}?".format),
    "sender of a tip": Kind("Zorsender", TEAM, "notes/tips/b.txt", "From: {}\n\nNorthwind is hiring.".format),
    "battlecard": Kind("Zorcard", TEAM, "notes/battlecards/northwind.md", remark),
    "comment": Kind("Zorcomment", READERS),
    "intro": Kind("Zorintro", READERS),
    "intro written in the app": Kind("Zortyped", READERS),
    "rewording": Kind("Zorreword", TEAM),
    "profile": Kind("Zorprofile", TEAM),
    "priority": Kind("Zorpriority", TEAM),
    "mute": Kind("Zormute", TEAM),
    "feature": Kind("Zorfeature", TEAM),
    "corrected cell": Kind("Zorcell", READERS),
    "token in a cell's source": Kind("Zorsource", NOWHERE),
    "feed token": Kind("XkQpLmZrTvBnWsYd", NOWHERE),
    "token of an added article": Kind("Zoradded", NOWHERE),
}  # fmt: skip

RECAP = "2026-03-02_2026-03-15"

# Each runs after the first week's brief has been corrected and sent.
FOR_EITHER_AUDIENCE = [
    ("run", "--as-of", WEEK_1),
    ("run", "--as-of", WEEK_2),
    ("run", "Northwind", "--as-of", WEEK_2, "--question", "Why do we lose deals to Northwind?"),
    ("recap", "--since", "2026-03-02", "--as-of", WEEK_2),
    ("battlecard", "Northwind", "--as-of", WEEK_2),
    ("ask", "Which account has Northwind lost, and what did it acquire?", "--as-of", WEEK_2, "--json"),
    ("ask", "Why do we lose to Northwind?", "--as-of", WEEK_2, "--json"),
    ("compare", "--as-of", WEEK_2, "--json"),
    ("search", "Northwind", "acquire", "--as-of", WEEK_2),
]
FOR_THE_TEAM = [
    (
        "compare",
        "Northwind",
        "--set",
        "card reader",
        "no",
        "--why",
        "Zorcell",
        "--url",
        "https://a.example/?token=Zorsource",
    ),
    ("edit", WEEK_1),
    ("market", "Northwind"),
    ("prices",),
    ("render", f"{{root}}/reports/{WEEK_1}"),
    ("verify", f"{{root}}/reports/{WEEK_1}"),
    ("doctor",),
    ("suggest", "--as-of", WEEK_2, "--json"),
    ("watch", "--as-of", "2026-03-05", "--search"),
]
COMMANDS = [
    *((SHARED, command) for command in FOR_EITHER_AUDIENCE + FOR_THE_TEAM),
    *((EXTERNAL, (*command, "--audience", "external")) for command in FOR_EITHER_AUDIENCE),
]
SET_UP_COMMANDS = {"demo", "init", "add", "schedule"}
"""These read no team material of their own accord."""

MCP_CALLS = {
    "competitors": {},
    "events": {},
    "dossier": {"competitor": "Northwind"},
    "prices": {},
    "figures": {"competitor": "Northwind"},
    "ask": {"question": "Why do we lose to Northwind?"},
}


def text_of(data):
    """The text of a file, a download or an attachment."""
    if not data.startswith(b"%PDF"):
        return unzipped_text(data)
    sections = read_document(data, "a.pdf", pytest.fail).sections
    return "\n".join(section.text for section in sections) + data.decode("latin-1")


def unzipped_text(data):
    """A file's text, with that of every archive in it, such as the workbooks behind a deck's charts."""
    if not data.startswith(b"PK\x03\x04"):
        return data.decode("utf-8", "replace")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return "\n".join(unzipped_text(archive.read(name)) for name in archive.namelist())


PRICING_PAGE = """<html><body><main><h1>Pricing</h1><p>Take payments at the stall and in the shop.</p>
<section><h2>Stall</h2><p>$29 per month</p><ul><li>Card reader</li><li>Receipts by email</li></ul></section>
<section><h2>Shop</h2><p>$59 per month</p><ul><li>Stock control</li><li>Staff accounts</li></ul></section>"""
"""Gives an external comparison a row that the team has corrected."""


def plant_files(root):
    (page := root / "data/pages/northwind/pricing-2026-02-02.html").parent.mkdir(parents=True)
    page.write_text(PRICING_PAGE)
    for kind in KINDS.values():
        if kind.content:
            content, path = kind.content(kind.marker), root / kind.path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
