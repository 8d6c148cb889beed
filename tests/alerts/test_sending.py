"""Who gets an alert and when: filters, caps, quiet hours, drops, failures and kills."""

import pytest
from filelock import FileLock

from rivalbrief.pipeline.request import weekly_lock
from rivalbrief.store.records import Record
from rivalbrief.workspace.folder import Workspace
from tests.alerts.test_watch import BREACH
from tests.support.servers import Response
from tests.support.team import DEAL, WEEK_1, article, of


def test_each_subscription_gets_what_passes_its_filter(scene):
    scene.team.env(SALES_URLS=scene.hook("sales"))
    scene.subscribe("sales", urls_variable="SALES_URLS", types=["Pricing", "incident"], tiers=[1, 2])
    scene.subscribe("product", competitors=["contoso", "Fabrikam"])
    scene.look(2)
    scene.price(39)
    scene.publish(article(DEAL), BREACH)
    scene.look(4)
    [sales], [product] = scene.messages(), scene.messages("product")
    words = "$39", "Tailspin", "breach"
    assert [word in sales for word in words] == [True, False, False]
    assert [word in product for word in words] == [False, True, True]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"types": ["pricng"]}, "Did you mean pricing?"),
        ({"tiers": [4]}, "subscriptions.tiers"),
        ({"competitors": ["Northwnd"]}, "Did you mean Northwind?"),
        ({"tier": [1]}, "Did you mean subscriptions.tiers?"),
        ({"quiet_hours": "evenings"}, '"19:00-08:00"'),
        ({"urls_variable": "SALES_URLS"}, "Set SALES_URLS in .env"),
        ({"urls_variable": "slack://hidden-token"}, "not its value"),
        ({"urls": []}, "either urls or urls_variable"),
    ],
)
def test_a_mistake_in_a_subscription_is_a_clear_error(scene, keys, said):
    scene.subscribe(**keys)
    result = scene.team.cli("watch")
    assert result.exit_code == 2 and said in result.stderr and "hidden-token" not in result.output


def test_a_subscription_that_is_added_gets_that_days_alerts_only(scene):
    scene.look(2)
    for day, dollars in ((3, 45), (4, 39)):
        scene.price(dollars)
        scene.look(day)
    scene.subscribe()
    scene.look(4)
    [message] = scene.messages()
    assert "$39 a month (was $45)" in message and "$49" not in message


def test_what_the_cap_holds_back_goes_in_the_next_days_message(scene):
    scene.subscribe(daily_cap=1)
    scene.look(2)
    for dollars in (45, 42, 39):
        scene.price(dollars)
        look = scene.look(3)
    assert len(scene.messages()) == 1 and "daily_cap" in look.notes[0]
    scene.look(4)
    held = scene.messages()[1]
    assert held.index("$42 a month (was $45)") < held.index("$39 a month (was $42)") and "$49" not in held


def test_quiet_hours_go_by_the_schedules_time_zone(scene):
    scene.set(schedule__timezone="Asia/Tokyo")
    scene.subscribe(quiet_hours="19:00-08:00")
    scene.look(2)
    scene.price(39)
    scene.look(3, at="12:00Z")
    scene.look(3, at="22:59Z")
    assert not scene.messages()
    scene.look(4, at="08:00+09:00")
    assert len(scene.messages()) == 1


@pytest.mark.parametrize("how", ["muted before", "muted while held", "dropped while held"])
def test_mutes_and_drops_apply(scene, how):
    scene.subscribe(quiet_hours="19-8")
    scene.set(schedule__timezone="UTC", company__mute=["acquisitions"] if how == "muted before" else [])
    scene.look(2)
    scene.publish(article(DEAL, "2026-03-08"))
    scene.price(39)
    scene.look(8, at="22:00Z")
    if how == "muted while held":
        scene.set(company__mute=["acquisitions"])
    elif how == "dropped while held":
        [deal] = of(scene.team.run(WEEK_1), "Contoso").events
        assert scene.team.cli("edit", WEEK_1, "drop", deal.id).exit_code == 0
    scene.look(9)
    [message] = scene.messages()
    assert "$39" in message and "Tailspin" not in message


def test_a_failing_source_is_reported_once_for_each_spell(watching):
    feed = watching.site.pages.pop("/wire")
    reports = []
    for _ in range(5):
        assert watching.look(3).gaps
        reports.append(len(watching.messages("operator")))
    assert reports == [0, 0, 1, 1, 1] and "404" in watching.messages("operator")[0]
    watching.site.pages["/wire"] = feed
    watching.look(4)
    del watching.site.pages["/wire"]
    for _ in range(3):
        watching.look(5)
    assert len(watching.messages("operator")) == 2 and not watching.messages()


def test_a_failed_delivery_joins_the_next_message_and_only_for_who_missed_it(scene):
    scene.subscribe(urls=[scene.hook("sales"), scene.hook("product")])
    scene.look(2)
    scene.chat.pages["/sales"] = Response(status=400)
    scene.price(45)
    result = scene.team.cli("watch", "--as-of", "2026-03-04")
    assert result.exit_code == 1 and 'Address 1 of the subscription "sales"' in result.stderr
    assert scene.chat.host not in result.output + (scene.team.root / ".rivalbrief/watch.json").read_text()
    scene.chat.pages["/sales"], scene.chat.requests[:] = "ok", []
    scene.price(39)
    scene.look(4)
    [sales], [product] = scene.messages(), scene.messages("product")
    assert (
        "$45 a month (was $49)" in sales
        and "$39 a month (was $45)" in sales
        and "$45 a month (was $49)" not in product
    )


def test_a_kill_after_any_write_loses_no_alert_and_repeats_none(watching, monkeypatch):
    """The one exception is a kill just as a message leaves, which is reported and never repeated."""
    save, unconfirmed = Record.save, 0
    for writes in range(1, 20):
        left = [writes]

        def save_and_die(record, path, left=left):
            save(record, path)
            left[0] -= 1
            if not left[0]:
                raise KeyboardInterrupt

        watching.price(100 + writes)
        with monkeypatch.context() as patch:
            patch.setattr(Record, "save", save_and_die)
            try:
                watching.look(2 + writes)
                break
            except KeyboardInterrupt:
                pass
        cut_off = "may not have arrived" in str(watching.look(2 + writes).undelivered)
        unconfirmed += cut_off
        assert sum(f"to ${100 + writes}" in message for message in watching.messages()) == 1 - cut_off
    assert 5 < writes < 19 and unconfirmed == len(watching.messages("operator")) == 1
    assert "It said: Northwind raised Business" in watching.messages("operator")[0]


def test_a_look_and_a_weekly_run_do_not_wait_for_each_other(watching):
    workspace = Workspace.open(watching.team.root)
    watching.price(39)
    with weekly_lock(workspace):
        assert watching.look(3).alerts
    with FileLock(workspace.state / "watch.lock"):
        assert watching.team.run(WEEK_1).events
        assert "skipped" in watching.team.cli("watch").stdout


def test_a_damaged_record_stops_looks_with_one_message_and_not_the_brief(watching):
    watching.team.write(".rivalbrief/watch.json", "{")
    for _ in range(2):
        result = watching.team.cli("watch")
        assert result.exit_code == 2 and "watch.json is damaged" in result.stderr
    assert len(watching.messages("operator")) == 1
    assert any("not marked" in warning for warning in watching.team.run(WEEK_1).warnings)


def test_a_message_too_long_for_the_service_keeps_every_headline(watching):
    rows = "".join(f"Rival{number},{watching.site.url}/pricing\n" for number in range(9))
    watching.team.write("competitors.csv", f"name,pages\n{rows}")
    watching.look(3)
    watching.price(39)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 2000)
        watching.look(4)
    [message] = watching.messages()
    assert message.count("$39 a month (was $49)") == 9 and len(message) <= 2000
