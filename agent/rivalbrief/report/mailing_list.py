"""Changes who gets mail, by rewriting the delivery addresses where they are kept. None is ever shown."""

import re
from typing import Literal

from rivalbrief.domain.errors import InputError
from rivalbrief.report.sending import recipients_at, with_mailboxes
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.editing import change_addresses

Setting = Literal["urls", "alert_urls"]

_MAILBOX = re.compile(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+")


def mail_account(workspace: Workspace) -> str:
    """Return the first delivery address that sends mail, or "" if there is none. It is a secret."""
    delivery = workspace.settings.delivery
    urls = (url.get_secret_value().strip() for url in (*delivery.urls, *delivery.alert_urls))
    return next(filter(_mailboxes_at, urls), "")


def add_address(workspace: Workspace, url: str) -> None:
    """Add a mail account's address to those that get the brief. Raises `InputError` if it is unusable."""
    if not _mailboxes_at(url):
        raise InputError("That is no mail account that can be used. Check the server and the email address.")
    change_addresses(workspace, "delivery.urls", lambda urls: [*urls, url])


def add_mailbox(workspace: Workspace, setting: Setting, mailbox: str) -> None:
    """Add a mailbox to a setting's first mail address, or else to a copy of the other setting's."""
    if not _MAILBOX.fullmatch(mailbox):
        raise InputError("Give one email address, such as dana@example.com.")

    def added(urls: list[str]) -> list[str]:
        if any(mailbox.casefold() == known.casefold() for url in urls for known in _mailboxes_at(url)):
            return urls
        for at, url in enumerate(urls):
            if known := _mailboxes_at(url):
                return [*urls[:at], with_mailboxes(url, [*known, mailbox]), *urls[at + 1 :]]
        if not (account := mail_account(workspace)):
            raise InputError("There is no mail account to send from yet.")
        return [*urls, with_mailboxes(account, [mailbox])]

    change_addresses(workspace, f"delivery.{setting}", added)


def remove_mailbox(workspace: Workspace, setting: Setting, mailbox: str) -> None:
    """Take a mailbox off a setting's addresses.

    A mail account's last reader stays, since its address would go too, and the password with it.
    """

    def removed(urls: list[str]) -> list[str]:
        kept = []
        for url in urls:
            known = _mailboxes_at(url)
            others = [other for other in known if other.casefold() != mailbox.casefold()]
            if others == known:
                kept.append(url)
            elif others:
                kept.append(with_mailboxes(url, others))
            elif not _is_a_copy(workspace, url, mailbox):
                raise InputError(f"{mailbox} is the only one on its mail account. Add somebody else first.")
        return kept

    change_addresses(workspace, f"delivery.{setting}", removed)


def _is_a_copy(workspace: Workspace, url: str, mailbox: str) -> bool:
    """Return whether another delivery address has the same mail account as this one."""
    delivery = workspace.settings.delivery
    urls = (other.get_secret_value().strip() for other in (*delivery.urls, *delivery.alert_urls))
    accounts = [with_mailboxes(other, [mailbox]) for other in urls if _mailboxes_at(other)]
    return accounts.count(with_mailboxes(url, [mailbox])) > 1


def _mailboxes_at(url: str) -> list[str]:
    return [recipient.mailbox for recipient in recipients_at(url, "") if recipient.mailbox]
