"""Which moves are of a kind that the team muted or dropped."""

from datetime import date

import pytest

from rivalbrief.domain.news import EarlierEvent, Event
from rivalbrief.domain.state import Correction
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.stories.lessons import judge_moves
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import Settings

DAY = date(2026, 8, 3)
SDKS = ("Nearfield Python SDK 2.4 is now available", "Nearfield releases Ruby SDK 1.2")
GO_SDK = "Quiver Go SDK 1.9 is now available"
WANTED = (
    "Quiver BYOC is now generally available",
    "Quiver outage leaves EU customers without search for six hours",
    "Quiver launches hybrid search",
)


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    return load_embedder(Workspace(tmp_path_factory.mktemp("lessons"), Settings()))


def move(headline, **fields):
    fields = {"type": "product", "weight": 1.3} | fields
    return Event(
        id=headline,
        competitor="Quiver",
        stage="announced",
        date=DAY,
        headline=headline,
        evidence=(),
        **fields,
    )


def drops(*headlines):
    return [
        Correction(brief=DAY, action="drop", id=headline, competitor="Nearfield", headline=headline)
        for headline in headlines
    ]


def effects(events, embedder, **lessons):
    verdicts = judge_moves(events, embedder=embedder, **lessons)
    return {event_id: verdict.effect for event_id, verdict in verdicts.items()}


def test_a_dropped_sdk_release_lowers_the_next_and_two_set_it_aside_across_rivals(embedder):
    events = list(map(move, (GO_SDK, *WANTED)))
    assert effects(events, embedder, corrections=drops(SDKS[0])) == {GO_SDK: "lower"}
    assert effects(events, embedder, corrections=drops(*SDKS)) == {GO_SDK: "set aside"}


def test_the_kind_counts_and_not_the_topic(embedder):
    dropped = drops("Nearfield to host a webinar on vector search", "Webinar: vector search at scale")
    webinar, launch = "Quiver announces a payroll compliance webinar", "Quiver launches vector search"
    assert effects([move(webinar), move(launch)], embedder, corrections=dropped) == {webinar: "set aside"}


def test_two_dropped_launches_do_not_stand_for_all_launches(embedder):
    dropped = drops("Nearfield launches dark mode", "Nearfield launches a Discord community")
    assert effects(list(map(move, WANTED)), embedder, corrections=dropped) == {}


def test_a_mute_matches_by_meaning(embedder):
    library, session = (
        "Quiver ships version 3 of its Java SDK",
        "Join Quiver's live online session on payroll",
    )
    events = list(map(move, (GO_SDK, library, session, *WANTED)))
    verdicts = judge_moves(events, mute=["SDK releases", "webinars", " "], embedder=embedder)
    assert {event_id: verdict.reason for event_id, verdict in verdicts.items()} == {
        GO_SDK: "you muted “SDK releases”",
        library: "you muted “SDK releases”",
        session: "you muted “webinars”",
    }


@pytest.mark.parametrize(
    "fields",
    [
        {"weight": 3},
        {"weight": None},
        {"novelty": "correction", "previous": EarlierEvent(id="told", date=DAY, headline="Told before")},
    ],
)
def test_a_big_story_or_a_follow_up_is_never_set_aside(embedder, fields):
    assert effects([move(GO_SDK, **fields)], embedder, mute=["SDK releases"], corrections=drops(*SDKS)) == {}


@pytest.mark.parametrize("lessons", [{"mute": ["SDK releases"]}, {"corrections": drops(*SDKS)}])
@pytest.mark.parametrize(
    ("fields", "effect"),
    [
        ({"weight": 1.9}, "set aside"),
        ({"weight": 2.1}, "lower"),
        ({"weight": 1.4, "type": "pricing"}, "lower"),
        ({"weight": 1.4, "outlets": 2}, "lower"),
    ],
)
def test_a_story_that_may_be_big_only_ranks_lower(embedder, lessons, fields, effect):
    assert effects([move(GO_SDK, **fields)], embedder, **lessons) == {GO_SDK: effect}


@pytest.mark.parametrize(("weight", "effect"), [(1.3, "set aside"), (1.5, "lower")])
def test_a_muted_topic_hides_only_its_smaller_updates(embedder, weight, effect):
    launch = move("Quiver launches a security platform", weight=weight)
    assert effects([launch], embedder, mute=["security"]) == {launch.id: effect}


def test_dropped_appointments_do_not_hide_a_new_chief_executive(embedder):
    dropped = drops("Nearfield appoints Ada Byrne as VP of Sales", "Nearfield names Tom Okafor VP of Design")
    chief = move("Quiver appoints Dana Reyes as CEO", type="leadership", weight=1.9)
    assert effects([chief], embedder, corrections=dropped) == {chief.id: "lower"}
    assert effects([chief], embedder, mute=["executive appointments"]) == {chief.id: "lower"}


def test_a_broad_mute_does_not_keep_what_a_narrow_lesson_sets_aside(embedder):
    release = [move(GO_SDK, weight=1.8)]
    assert effects(release, embedder, mute=["product", "SDK releases"]) == {GO_SDK: "set aside"}
    assert effects(release, embedder, mute=["product"], corrections=drops(*SDKS)) == {GO_SDK: "set aside"}


@pytest.mark.parametrize(("weight", "effect"), [(1.3, "set aside"), (1.5, "lower")])
def test_muting_a_whole_type_hides_only_its_smaller_updates(embedder, weight, effect):
    deal = move("Quiver to supply Halden's new plants", type="customer", weight=weight)
    assert effects([deal], embedder, mute=["customers"]) == {deal.id: effect}


def test_drops_do_not_hide_what_touches_our_priorities(embedder):
    assert effects([move(GO_SDK, priorities=("Go",))], embedder, corrections=drops(*SDKS)) == {}
