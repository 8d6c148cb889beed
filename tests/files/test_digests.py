"""Emails from news alert services, which are read as the articles that they list."""

from datetime import date
from email.message import EmailMessage
from html import escape
from urllib.parse import quote

import pytest

from rivalbrief.net.secrets import article_address
from tests.support.news import save, search, workspace

ROUND, CUTS = "https://wire.example/northwind-round", "https://ledger.example/2025/cuts"
RAISED = "Northwind has raised $62 million in a round led by Halden"


def redirect(link):
    return f"https://alerts.example/url?rct=j&url={link}&usg=AOvVaw1g6vOl7Fp6PaQ3"


def safelink(link):
    return f"https://eur01.safelinks.protection.outlook.com/?url={quote(link, safe='')}&data=05"


def entry(link, title, excerpt):
    return (
        f'<tr><td><a style="color:blue" href="{escape(link)}"> <span>{title}</span> </a>'
        f"<div><a><span>Wire</span></a></div><div>{excerpt}</div>"
        '<table><tr><td><a href="https://alerts.example/flag">Flag as irrelevant</a></td></tr></table>'
    )


def listing(wrap):
    first = entry(wrap(ROUND), "<b>Northwind</b> raises $62M - Wire", f"{RAISED}&nbsp;...")
    second = entry(wrap(CUTS), "Northwind cuts 300 jobs", "... the firm will lay off 300 people.")
    return f"<p>Northwind</p><table>{first}{second}</table><p>You get this because you subscribed.</p>"


def read(tmp_path, body, subject="Alert - Northwind layoffs", **headers):
    message = EmailMessage()
    message["From"], message["Subject"] = "alerts@alerts.example", subject
    message["Date"] = "Thu, 18 Sep 2025 08:00:00 +0000"
    for name, value in headers.items():
        message[name] = value
    message.set_content(body, subtype="html")
    space = workspace(tmp_path)
    save(space, "alert.eml", bytes(message))
    return sorted(search(space, "archive")[0].documents, key=lambda document: document.url, reverse=True)


@pytest.mark.parametrize(
    ("wrap", "headers"),
    [
        (redirect, {}),
        (lambda link: safelink(redirect(link)), {}),
        (lambda link: f"{link}?utm_source=alert&email=me@us.example", {"Precedence": "bulk"}),
    ],
    ids=["redirect", "through Outlook", "bulk mail"],
)
def test_each_article_has_its_title_and_its_publishers_address(tmp_path, wrap, headers):
    assert [(found.url, found.title, found.text) for found in read(tmp_path, listing(wrap), **headers)] == [
        (ROUND, "Northwind raises $62M", f"{RAISED}…"),
        (CUTS, "Northwind cuts 300 jobs", "the firm will lay off 300 people."),
    ]


def test_a_forwarded_digest_has_its_own_day_and_no_comment(tmp_path):
    heading = "<div>From: Alerts &lt;a@alerts.example&gt;<br>Date: 16 September 2025<br>Subject: Alert</div>"
    found = read(tmp_path, f"<p>We can undercut Northwind.</p>{heading}{listing(redirect)}", "Fwd: Alert")
    assert [(article.url, article.published) for article in found] == [
        (link, date(2025, 9, 16)) for link in (ROUND, CUTS)
    ]
    assert "undercut" not in str(found)


@pytest.mark.parametrize(
    ("wrap", "headers"), [(str, {}), (safelink, {}), (redirect, {}), (str, {"Precedence": "bulk"})]
)
def test_a_persons_remark_under_a_link_is_not_cited_to_the_publisher(tmp_path, wrap, headers):
    body = entry(wrap(ROUND), "Northwind raises $62M", "I hear that they have only a year of cash left.")
    assert [found.url for found in read(tmp_path, body, **headers)] == ["data/news/alert.eml"]


@pytest.mark.parametrize("headers", [{"To": "team@alerts.example"}, {"List-Post": "<mailto:ci@us.example>"}])
def test_a_colleagues_mail_is_no_digest_however_it_trails_off(tmp_path, headers):
    body = entry(redirect(ROUND), "Northwind raises $62M", "I hear that they have a year of cash left...")
    found = read(tmp_path, body, Precedence="list", **headers)
    assert [article.url for article in found] == ["data/news/alert.eml"]


def test_a_remark_typed_into_a_digest_gets_no_public_address(tmp_path):
    remark = "I hear that they have only a year of cash left."
    body = entry(redirect(ROUND), "Northwind raises $62M", f"{remark}</div><div>{RAISED} ...")
    body += entry(redirect(CUTS), "Northwind cuts 300 jobs", remark)
    assert [(found.url, found.text) for found in read(tmp_path, body)] == [
        (ROUND, f"{RAISED}…"),
        ("data/news/alert.eml#article=2", remark),
    ]


def test_an_article_behind_a_personal_link_is_cited_by_the_file(tmp_path):
    body = entry("https://click.example/c/a8f3c9d2e1b74455", "Northwind raises $62M", f"{RAISED} ...")
    (found,) = read(tmp_path, body, Precedence="bulk")
    assert (found.url, found.title) == ("data/news/alert.eml#article=1", "Northwind raises $62M")


@pytest.mark.parametrize(
    ("link", "cited"),
    [
        (
            "https://wire.example/why-northwind-won-3f9a8c7d6e5b?sk=1",
            "https://wire.example/why-northwind-won-3f9a8c7d6e5b",
        ),
        ("https://wire.example/?p=123&subscriber=77", "https://wire.example/?p=123"),
        ("https://wire.example/login?token=a8f3c9d2e1b74455", ""),
        ("https://wire.example/in/3f2a9c1e-abcd-4cde-beef-0123456789ab", ""),
        ("https://wire.example/for/me%40us.example/story", ""),
    ],
)
def test_a_cited_link_holds_nothing_of_its_recipient(link, cited):
    assert article_address(link) == cited
