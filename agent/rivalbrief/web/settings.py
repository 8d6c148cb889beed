"""The Settings screen: our company, its priorities, the news search, and who gets the brief."""

from contextlib import closing
from datetime import date
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.responses import Response

from rivalbrief.domain.errors import InputError
from rivalbrief.net.addresses import citable
from rivalbrief.net.fetch import Fetcher
from rivalbrief.pipeline.rivals import site_address
from rivalbrief.report.mailing_list import (
    Setting,
    add_address,
    add_mailbox,
    mail_account,
    remove_mailbox,
)
from rivalbrief.report.sending import recipients
from rivalbrief.sources.pages import refresh_our_page
from rivalbrief.sources.pages.stored import stored_prices
from rivalbrief.web.visit import Screen, Visit
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.scaffold import keyless_search
from rivalbrief.workspace.settings.editing import change_settings

LISTS: dict[str, Setting] = {"readers": "urls", "reviewers": "alert_urls"}
SSL_PORT = "465"  # any other port starts in the clear and turns to TLS

screen = Screen("Settings", "/settings")


@screen.get("/settings")
def settings_page(visit: Visit) -> Response:
    """Show the settings that a marketer changes. No delivery address is shown, only the mailboxes in it."""
    workspace = visit.workspace
    settings = workspace.settings
    context = {
        "settings": settings,
        "has_own_search": settings.sources.search_feed not in ("", keyless_search()),
        "readers": recipients(workspace),
        "reviewers": recipients(workspace, "alert_urls") if settings.delivery.alert_urls else [],
        "has_mail": bool(mail_account(workspace)),
        "is_personal": visit.is_personal,
    }
    return visit.page("settings.html", context)


@screen.post("/settings/company", form_on=settings_page)
def save_company(visit: Visit) -> Response:
    """Save the fields that this visitor changed, so that a colleague's change to another stays."""
    priorities = [" ".join(line.split()) for line in visit.text("priorities").splitlines() if line.strip()]
    typed = {
        "name": " ".join(visit.text("name").split()),
        "profile": visit.text("profile"),
        "priorities": list(dict.fromkeys(priorities)),
    }
    changed = {f"company.{key}": value or None for key, value in typed.items() if visit.was_changed(key)}
    change_settings(visit.root, changed)
    return visit.redirect("/settings", "Saved. The next brief uses it.")


@screen.post("/settings/prices", form_on=settings_page)
def save_pricing_page(visit: Visit) -> Response:
    """Save the address of our own pricing page, and read its plans.

    Runs trust a saved address, so a hosted app first fetches it as it would a link.
    """
    if not visit.was_changed("page"):
        return visit.redirect("/settings", "That is how it stands already.")
    if address := visit.text("page") and site_address(visit.text("page")):
        with closing(Fetcher(visit.workspace, [address] if visit.is_personal else [])) as fetcher:
            fetcher.get(address, citable(address))
    change_settings(visit.root, {"company.pricing_page": address or None})
    workspace, today = Workspace.open(visit.root), date.today()
    problems = refresh_our_page(workspace, today)
    prices = stored_prices(workspace, workspace.settings.company.as_competitor(), today)
    plans = ", ".join(f"{price.plan} at {price.written}" for price in prices) or "no prices of ours"
    return visit.redirect("/settings", " ".join([f"Saved. The next battlecards show {plans}.", *problems]))


@screen.post("/settings/weekly", form_on=settings_page)
def save_weekly(visit: Visit) -> Response:
    """Save whether briefs wait for review, and whether the keyless news search is used."""
    changes: dict[str, object] = {}
    if visit.was_changed("hold"):
        changes["delivery.hold"] = bool(visit.text("hold"))
    if visit.was_changed("search") and visit.workspace.settings.sources.search_feed in ("", keyless_search()):
        changes["sources.search_feed"] = keyless_search() if visit.text("search") else None
    change_settings(visit.root, changes)
    return visit.redirect("/settings", "Saved.")


@screen.post("/settings/mail", form_on=settings_page)
def save_mail_account(visit: Visit) -> Response:
    """Save a mail account to send from, with its owner as the first reader.

    A hosted app refuses, since the server that is typed here could be any machine on its network.
    """
    if not visit.is_personal:
        raise InputError("A mail account is set up by whoever hosts this app.")
    server, port, sender = visit.text("server"), visit.text("port"), visit.text("sender")
    if not (port.isdecimal() and "@" in sender):
        raise InputError("Give the account’s email address, and its port as a number such as 587.")
    account = {
        "user": visit.text("user") or sender,
        "pass": visit.text("password"),
        "smtp": server,
        "from": sender,
        "to": sender,
        "mode": "ssl" if port == SSL_PORT else "starttls",
    }
    query = urlencode(account, quote_via=quote)
    add_address(visit.workspace, f"mailtos://{quote(server, safe='')}:{port}?{query}")
    return visit.redirect("/settings", f"Saved. {sender} is the first reader, so try a brief on yourself.")


@screen.post("/settings/{name}/add", form_on=settings_page)
def add_to_list(visit: Visit, name: str) -> Response:
    """Add a mailbox to the readers or the reviewers."""
    add_mailbox(visit.workspace, _setting(name), visit.text("mailbox"))
    return visit.redirect("/settings", f"Added {visit.text('mailbox')} to the {name}.")


@screen.post("/settings/{name}/remove", form_on=settings_page)
def remove_from_list(visit: Visit, name: str) -> Response:
    """Take a mailbox off the readers or the reviewers."""
    remove_mailbox(visit.workspace, _setting(name), visit.text("mailbox"))
    return visit.redirect("/settings", f"Removed {visit.text('mailbox')} from the {name}.")


def _setting(name: str) -> Setting:
    if name not in LISTS:
        raise HTTPException(404)
    return LISTS[name]
