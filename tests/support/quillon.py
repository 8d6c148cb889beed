"""A workspace with some of everything on one tier-1 rival: articles, prices, figures, notes and deals."""

import json

from tests.support.team import article

AS_OF = "2026-08-17"
BOUGHT = "Quillon has acquired Stenwick, a maker of billing software, for $300 million."
OFFICE = "Quillon has opened an office in Sydney to serve customers in Australia."
OUTAGE = "Quillon suffered a six-hour outage that left customers unable to log in."
AGENT = "Tarnwell today launched Pilot, a coding agent that fixes failing tests."
PITCH = "Quillon makes invoicing software for small and growing businesses."
SECRET = "Quillon plans to close its Zanzibar office, a reseller told us."


def pricing_page(amount):
    plans = (
        f"<section><h2>{plan}</h2><p>{price} per user per month</p></section>"
        for plan, price in (("Starter", "$10"), ("Pro", amount))
    )
    return (
        '<html><head><title>Pricing</title><link rel="canonical" href="https://quillon.example/pricing"></head>'
        f"<body><main><h1>Pricing</h1>{''.join(plans)}</main></body></html>"
    )


def stock(team):
    team.watch("Quillon,1", "Tarnwell,2")
    team.archive(
        article(BOUGHT, "2026-05-18", title="Quillon acquires Stenwick for $300 million"),
        article(OFFICE, "2026-06-24", title="Quillon opens Sydney office")
        | {
            "text": f"{OFFICE} "
            + "The office will employ forty people by the end of next year. " * 3
            + f"\n\nAbout Quillon: {PITCH}"
        },
        article(AGENT, "2026-07-07", title="Tarnwell launches Pilot, a coding agent"),
        article(OUTAGE, "2026-08-12", title="Quillon hit by six-hour outage"),
    )
    team.write("data/pages/quillon/pricing-2026-04-02.html", pricing_page("$30"))
    team.write("data/pages/quillon/pricing-2026-06-02.html", pricing_page("$40"))
    team.write(
        "data/market/results.csv",
        "Company,Period,Revenue,Currency\nQuillon,2025 Q2,8000000,USD\nQuillon,2026 Q2,10000000,USD\n"
        "Tarnwell,2026 Q2,25000000,USD\n",
    )
    team.write(
        "data/market/internal/winloss.csv",
        "Opportunity,Close Date,Stage,Amount,Competitor,Loss Reason\n"
        "Initech,2026-07-10,Closed Lost,120000,Quillon,Price\n"
        "Hooli,2026-07-22,Closed Won,80000,Quillon,\n"
        "Umbrella,2026-08-05,Closed Lost,45000,Quillon,Missing SSO\n",
    )
    team.write("notes/slack/channels.json", json.dumps([{"id": "C1", "name": "compete"}]))
    messages = ("Quillon offered Initech 40% off.", "lunch? my salary review is at 2")
    team.write(
        "notes/slack/compete/2026-08-13.json",
        json.dumps(
            [{"type": "message", "user": "U01", "text": text, "ts": "1786615200.0001"} for text in messages]
        ),
    )
    team.write("notes/internal/quillon.md", SECRET)
    return team


def state_of(team):
    """Every stored file but the caches and the archive's list of its folders, which any reader keeps up."""
    files = (
        path
        for path in (team.root / ".rivalbrief").rglob("*")
        if path.is_file() and path.name != "news-folders.json"
    )
    return {path: path.read_bytes() for path in files if "cache" not in path.parts[len(team.root.parts) :]}
