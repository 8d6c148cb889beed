"""What a look finds urgent, what it says, and that it says it once."""

import subprocess
import sys
from datetime import date

import pytest

from tests.alerts.conftest import PLANS
from tests.support.sites import CIK, CONTACT, Edgar
from tests.support.team import DEAL, WEEK_1, article, of

SMALL = article(
    "Fabrikam today added a dark theme to its mobile app.", "2026-03-04", title="Fabrikam adds a dark theme"
)
BREACH = article(
    "Fabrikam said hackers breached its systems and stole the personal data of 4 million customers.",
    "2026-03-04",
    title="Fabrikam discloses data breach affecting 4 million customers",
)
DEAL_AGAIN = article(
    "Contoso is buying Tailspin for $200 million, the companies said.",
    "2026-03-05",
    title="Contoso buys Tailspin in $200 million deal",
    url="https://other.example/contoso",
)
CUT = article(
    "Northwind cut the price of its Business plan to $39 a month, from $49.",
    "2026-03-04",
    title="Northwind cuts Business plan price to $39 a month",
)


def test_a_price_cut_is_sent_on_its_day_and_mondays_brief_still_has_it(scene):
    scene.subscribe()
    scene.set(output__url="https://intranet.example/briefs")
    scene.team.run("2026-03-02")
    state = (scene.team.root / ".rivalbrief/state.sqlite").read_bytes()
    scene.price(39)
    scene.look(4)
    scene.look(4)
    scene.look(5)
    [message] = scene.messages()
    assert "Northwind, 4 Mar (pricing)" in message and "$39 a month (was $49)" in message
    assert "“$49 per month”" in message and f"{scene.site.url}/pricing" in message
    assert "Why you got this: a change on its pricing page." in message
    assert "https://intranet.example/briefs/battlecards/northwind/brief.html" in message
    assert (scene.team.root / ".rivalbrief/state.sqlite").read_bytes() == state

    [event] = scene.team.run(WEEK_1).events
    assert (event.date, event.alerted) == (date(2026, 3, 4), date(2026, 3, 4))
    assert "sent as an alert" in scene.team.read().lower()


def test_a_page_saved_midweek_is_sent_by_the_first_look(team):
    team.write("data/pages/northwind/pricing-2026-08-03.html", PLANS.format(49))
    team.write("data/pages/northwind/pricing-2026-08-11.html", PLANS.format(39))
    result = team.cli("watch", "--as-of", "2026-08-13")
    assert (
        result.exit_code == 0
        and "$39 a month (was $49)" in result.stdout
        and "[[subscriptions]]" in result.stdout
    )
    [event] = team.run("2026-08-17").events
    assert "$39 a month (was $49)" in event.headline and event.alerted is None


def test_two_changes_of_one_price_in_a_week_both_come_out(watching):
    for day, dollars in ((3, 39), (5, 49)):
        watching.price(dollars)
        watching.look(day)
    first, second = watching.messages()
    assert "$39 a month (was $49)" in first and "$49 a month (was $39)" in second
    result = of(watching.team.run(WEEK_1))
    moves = sorted((event.date.day, event.alerted.day, event.headline[-21:]) for event in result.events)
    assert moves == [(3, 3, "$39 a month (was $49)"), (5, 5, "$49 a month (was $39)")]
    assert [price.amount for price in result.prices] == [19, 49]


def test_one_message_has_the_deal_and_the_breach_and_the_small_move_waits(watching):
    watching.publish(article(DEAL), BREACH, SMALL)
    watching.look(4)
    [message] = watching.messages()
    assert DEAL in message and "a deal" in message and "a serious outage or breach" in message
    assert "dark theme" not in message
    marks = {event.type: event.alerted for event in watching.team.run(WEEK_1).events}
    assert marks.pop("acquisition") == marks.pop("incident") == date(2026, 3, 4) and not any(marks.values())


def test_a_story_is_sent_once_until_it_takes_a_new_turn(watching):
    watching.publish(article(DEAL))
    watching.look(4)
    watching.publish(DEAL_AGAIN)
    assert watching.look(5).articles == 1 and len(watching.messages()) == 1
    lead = "Contoso has called off its acquisition of Tailspin."
    watching.publish(article(lead, "2026-03-06", title="Contoso calls off Tailspin deal"))
    watching.look(6)
    assert lead in watching.messages()[1]


def test_a_deal_between_two_rivals_is_one_alert(watching):
    lead = "Contoso agreed to acquire Fabrikam for $900 million in cash."
    watching.publish(article(lead, title="Contoso to acquire Fabrikam for $900 million"))
    watching.look(4)
    [message] = watching.messages()
    assert message.count(lead) == 1


@pytest.mark.parametrize("page_first", [True, False])
def test_a_page_and_an_article_on_one_price_are_one_alert_and_its_return_is_another(watching, page_first):
    steps = [lambda: watching.price(39), lambda: watching.publish(CUT)]
    for step in steps if page_first else reversed(steps):
        step()
        watching.look(4)
    assert len(watching.messages()) == 1
    watching.price(49)
    watching.look(5)
    assert "$49 a month (was $39)" in watching.messages()[1]


def test_what_a_weekly_brief_told_is_not_sent(watching):
    watching.publish(article(DEAL, "2026-03-08"))
    watching.team.run(WEEK_1)
    watching.publish(DEAL_AGAIN | {"published": "2026-03-09"})
    assert watching.look(9).articles == 1 and not watching.messages()


def test_the_first_look_at_a_source_sends_nothing_old_also_when_it_is_added_later(scene):
    scene.subscribe()
    scene.publish(article(DEAL, "2026-03-01"))
    scene.look(2)
    scene.set(sources__feeds=[f"{scene.site.url}/wire", f"{scene.site.url}/more"])
    assert scene.look(3).gaps  # a look that fails is not the first
    scene.publish(BREACH, feed="/more")
    scene.publish(CUT)
    scene.look(5)
    scene.look(6)
    [message] = scene.messages()
    assert "$39" in message and "breach" not in message and "Tailspin" not in message


def test_the_first_look_sends_what_came_since_a_weekly_run_read_the_feed(scene):
    scene.subscribe()
    scene.publish(SMALL | {"published": "2026-03-01"})
    scene.team.run("2026-03-02")
    scene.publish(article(DEAL))
    assert [alert.event.competitor for alert in scene.look(5).alerts] == ["Contoso"]


def test_days_can_be_replayed_over_a_feed_that_does_not_change(scene):
    scene.subscribe()
    scene.publish(article(DEAL))
    assert [len(scene.look(day).alerts) for day in (2, 3, 4, 5)] == [0, 0, 1, 0]


def test_a_filing_is_sent(watching):
    with Edgar("CONTOSO INC.", "CNTS") as edgar:
        watching.team.write("competitors.csv", f"name,cik\nContoso,{CIK}\n")
        watching.set(sources__contact=CONTACT, sources__sec__base_url=edgar.url)
        watching.look(3)
        edgar.file(
            "2026-03-04", f"<p><b>Item 1.01 Entry into a Material Definitive Agreement.</b></p><p>{DEAL}</p>"
        )
        watching.look(4)
        watching.look(4)
    [message] = watching.messages()
    assert "Tailspin" in message


def test_the_teams_own_material_is_never_an_alert(watching):
    watching.team.archive(article(DEAL), name="internal/news.jsonl")
    watching.team.archive(BREACH | {"url": "mail/1.eml"})
    assert watching.look(4).articles == 0


def test_a_look_at_unchanged_sources_loads_no_model(watching):
    watching.publish(article(DEAL))
    watching.look(4)
    watching.team.env(RIVALBRIEF_MODEL="scripted", OPENAI_BASE_URL=f"{watching.site.url}/v1")
    heavy = ["onnxruntime", "tokenizers", "langchain_core", "openai", "chromadb", "duckdb"]
    heavy += ["apprise", "rivalbrief.classify"]
    code = (
        "import sys; from rivalbrief.cli import main\n"
        f"try: main(['watch', '--as-of', '2026-03-06', '-w', {str(watching.team.root)!r}])\n"
        f"finally: print([name for name in {heavy} if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "2026-03-05: looked at 3 competitors; nothing new.\n[]\n"


def test_no_search_credit_is_spent_unless_asked_and_then_within_the_cap(watching, web):
    watching.set(limits__run__search_credits=2)
    watching.publish(article(DEAL))
    watching.look(4)
    assert not web.requests
    look = watching.look(4, search=True)
    assert len(web.requests) == 2 and "limits.run.search_credits" in look.gaps[0]


def test_the_model_reads_only_what_is_new_and_a_cap_loses_nothing(watching, model):
    watching.set(limits__run__tokens=1)
    watching.publish(article(DEAL))
    assert "limits.run.tokens" in watching.look(4).gaps[0] and not model.calls
    watching.set(limits__run__tokens=1_000_000)
    watching.look(4)
    assert "Tailspin" in watching.messages()[0]
    assert model.calls and not any("Northwind" in str(call.body) for call in model.calls)


def test_with_no_live_source_it_says_so(team):
    result = team.cli("watch")
    assert result.exit_code == 2 and "no live source" in result.stderr
