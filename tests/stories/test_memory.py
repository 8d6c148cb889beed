"""What was reported is not reported again, and nothing else is taken for it."""

import pytest

from tests.support.reading import with_and_without_embeddings
from tests.support.stories import BRIEF, found, told

AGREES = "Northwind agrees to buy Contoso", "Northwind has agreed to buy Contoso for $80 million in cash."
REWRITE = (
    "Contoso sold in $80M deal",
    "Routing startup Contoso will be acquired by Northwind for $80M, they said.",
)
COMPLETES = "Northwind completes purchase of Contoso", "Northwind has completed its purchase of Contoso."


def after(first, second, semantic=True):
    return told([second], told([first], semantic=semantic), semantic)


@with_and_without_embeddings
@pytest.mark.parametrize("days", [8, 90])
def test_a_completion_is_an_update_and_a_rewrite_is_nothing(semantic, days):
    [first] = told([found("acquisition", *AGREES)], semantic=semantic)
    week = [found("acquisition", *REWRITE, 8), found("acquisition", *COMPLETES, days, "completed")]
    [update] = told(week, [first], semantic)
    assert (update.novelty, update.stage, len(update.evidence)) == ("update", "completed", 1)
    assert (update.previous.id, update.previous.brief, update.story) == (first.id, BRIEF, first.story)
    copy = found("acquisition", "Northwind closes Contoso deal", "", days + 3, "completed")
    assert told([week[0], copy], [update, first], semantic) == []


@with_and_without_embeddings
@pytest.mark.parametrize("days", [14, 35])
@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("incident", "Northwind discloses data breach", "Northwind discloses new data breach"),
        ("incident", "Northwind suffers outage", "Northwind suffers second outage in a month"),
        ("workforce", "Northwind lays off staff", "Northwind lays off more staff"),
        ("incident", "Northwind recalls dash cameras", "Northwind recalls trackers"),
        ("results", "Northwind reports December deliveries", "Northwind reports January deliveries"),
        ("leadership", "Northwind CEO resigns", "Northwind CFO resigns"),
        ("legal", "Northwind sued by drivers", "Northwind sued by shareholders"),
    ],
)
def test_a_second_event_weeks_later_is_new(semantic, days, kind, first, second):
    assert [
        event.novelty for event in after(found(kind, first), found(kind, second, day=days), semantic)
    ] == ["new"]


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("product", "Northwind teases Convoy dash camera"), "Northwind launches Convoy dash camera"),
        (("product", "Northwind to launch Convoy next week"), "Northwind launches Convoy"),
        (("product", "Northwind previews Convoy, its routing app"), "Northwind releases Convoy routing app"),
        (("other", "Hands on with Northwind's Convoy"), "Northwind launches Convoy"),
        (("product", "Northwind launches Convoy, leak says", "", 0, "rumoured"), "Northwind launches Convoy"),
    ],
)
def test_a_preview_never_suppresses_the_launch(semantic, first, second):
    assert len(after(found(*first), found("product", second, day=6), semantic)) == 1


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        (
            "acquisition",
            (
                "Brisco floats three-way combination with Northwind and Corvane",
                "Brisco said it would be interested in discussing a combination with Corvane and Northwind.",
            ),
            (
                "Northwind agrees to be bought by Corvane for $41 a share",
                "Northwind has agreed to be bought by Corvane for $41 per share.",
            ),
        ),
        (
            "legal",
            (
                "Regulator dismisses Northwind's application to control Corvane on technical grounds",
                "The regulator dismissed an application by Northwind to take control of Corvane.",
            ),
            (
                "Court temporarily bars Northwind from buying more Corvane shares",
                "A court issued a restraining order to prevent Northwind from buying more Corvane shares.",
            ),
        ),
        (
            "product",
            ("Northwind launches Convoy routing app", "Northwind launched Convoy, a routing app for vans."),
            (
                "Northwind's Convoy routing app to cost $19 a month",
                "Convoy will cost $19 a month, Northwind said.",
            ),
        ),
    ],
)
def test_a_new_fact_in_a_told_story_is_news(semantic, kind, first, second):
    assert len(after(found(kind, *first), found(kind, *second, 5), semantic)) == 1


@with_and_without_embeddings
@pytest.mark.parametrize("owner", ["Northwind", ""])
def test_a_second_outage_in_the_same_words_is_news(semantic, owner):
    def outage(day, how):
        text = f"Resolved - The API was unavailable for {how}."
        return found("incident", "Service outage", text, day, site="status.example", owner=owner)

    first = outage(0, "40 minutes on September 16 after a failed database upgrade")
    second = outage(7, "6 hours on September 23 after a power failure at a data centre")
    assert [event.novelty for event in after(first, second, semantic)] == ["new"]


def test_a_newsroom_does_not_reprint_itself():
    def post(title, text, day):
        finding = found("product", title, text, day, site="blog.example", owner="Northwind")
        return found(
            "product",
            title,
            text,
            source=finding.document.model_copy(update={"url": f"https://blog.example/{day}"}),
        )

    assert (
        len(
            after(
                post("Introducing Convoy for carriers", "", 0), post("Introducing Convoy for shippers", "", 8)
            )
        )
        == 1
    )
    same_words = "Partial outage", "This incident has been resolved and all services are working again."
    assert len(after(post(*same_words, 0), post(*same_words, 8))) == 1


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        (
            "acquisition",
            AGREES,
            ("NORTHWIND TO ACQUIRE CONTOSO", "Northwind said it signed a deal to take over Contoso."),
        ),
        (
            "funding",
            ("Northwind raises $50M Series B led by Accel",),
            ("Northwind nabs $50 million to automate dispatch",),
        ),
        (
            "product",
            ("Northwind launches Convoy routing app",),
            ("Northwind unveils Convoy, an app for routing",),
        ),
        (
            "leadership",
            ("Northwind names Ada Byrne CEO",),
            ("Ada Byrne appointed chief executive of Northwind",),
        ),
        ("workforce", ("Northwind to cut 300 jobs",), ("Northwind lays off 300 workers",)),
    ],
)
def test_next_weeks_rewrite_is_not_told(semantic, kind, first, second):
    assert after(found(kind, *first), found(kind, *second, day=7), semantic) == []


@pytest.mark.parametrize(
    ("title", "text", "stage", "novelty"),
    [
        (
            "Northwind raises Contoso bid",
            "Northwind will now pay $95 million to buy Contoso.",
            "announced",
            "update",
        ),
        (
            "Correction: Northwind to buy Contoso",
            "Northwind agreed to buy Contoso for $18 million.",
            "announced",
            "correction",
        ),
        (
            "Northwind denies Contoso deal",
            "Northwind denied that it has agreed to buy Contoso.",
            "denied",
            "correction",
        ),
        (
            "Northwind to buy Contoso",
            "Northwind will buy Contoso for $80.4 million, or $12 a share.",
            "announced",
            None,
        ),
        ("Northwind to buy Contoso", "Northwind agreed to buy Contoso for $12 a share.", "announced", None),
        (
            "Northwind said to be near Contoso deal",
            "Northwind is in talks to buy Contoso for $70M.",
            "rumoured",
            None,
        ),
    ],
)
def test_changed_figures_and_denials(title, text, stage, novelty):
    events = after(found("acquisition", *AGREES), found("acquisition", title, text, 8, stage))
    assert [event.novelty for event in events] == ([novelty] if novelty else [])


@pytest.mark.parametrize(
    ("kind", "earlier", "title", "novelty"),
    [
        ("acquisition", AGREES, "Northwind and Contoso call off merger", "update"),
        ("acquisition", AGREES, "Regulator approves Northwind’s purchase of Contoso", "update"),
        ("acquisition", ("Northwind in talks to buy Contoso", "", 0, "rumoured"), AGREES[0], "update"),
        (
            "legal",
            ("Contoso sues Northwind over patents",),
            "Northwind settles Contoso patent suit",
            "update",
        ),
        ("workforce", ("Northwind to cut 300 jobs",), "Northwind now plans to cut 450 jobs", "update"),
        ("funding", ("Northwind raises $45M",), "Correction: Northwind raised $54M, not $45M", "correction"),
    ],
)
def test_a_turn_in_a_story_is_told_once(kind, earlier, title, novelty):
    [first] = told([found(kind, *earlier)])
    [event] = told([found(kind, title, day=8)], [first])
    assert (event.novelty, event.previous.id) == (novelty, first.id)
    assert told([found(kind, title, day=9, site="copy.example")], [event, first]) == []


def test_a_story_that_far_outgrows_its_preview_is_told_whole():
    preview = told([found("product", "Northwind is gearing up for the first flight of Albatross")])
    titles = [
        "Northwind's Albatross makes its first flight",
        "Albatross first flight a success for Northwind",
        "Northwind flies Albatross on first flight",
        "Northwind Albatross takes off on its first flight",
        "First flight of Northwind's Albatross ends in a hard landing",
    ]
    [event] = told([found("product", title, day=7) for title in titles], preview)
    assert len(event.evidence) == len(titles)


def test_a_fact_is_remembered_like_a_lead():
    price = "Northwind's Convoy routing app to cost $19 a month"
    [event] = told(
        [found("product", "Northwind launches Convoy routing app"), found("product", price, day=1)]
    )
    assert (
        told([found("product", "Convoy, Northwind's routing app, is priced at $19 a month", day=7)], [event])
        == []
    )


@with_and_without_embeddings
def test_a_reprint_is_known_however_busy_the_rival_was(semantic):
    [first] = told([found("acquisition", *AGREES)], semantic=semantic)
    released = first.model_copy(update={"story": "", "weight": None, "outlets": 0})  # as format 1 stored it
    busy = [
        found("expansion", f"Northwind opens depot number {n}", day=100 - n // 20).event for n in range(1_000)
    ]
    reprints = [
        found("acquisition", "From the archive: the Contoso purchase", AGREES[1], 120),
        found(
            "acquisition", AGREES[0], "Northwind agreed to buy Contoso for $80 million in cash, it said.", 120
        ),
    ]
    assert all(told([reprint], [*busy, released], semantic) == [] for reprint in reprints)


def test_the_agent_can_link_a_turn_but_not_suppress_it():
    [first] = told([found("acquisition", *AGREES)])
    turn = found("workforce", "Northwind moves its routing team to Leeds", day=8)
    [event] = told([turn], [first], follows={turn.event.id: first.id})
    assert (event.novelty, event.previous.id) == ("update", first.id)
    rewrite = found("acquisition", *REWRITE, 8)
    [event] = told([rewrite, turn], [first], groups=[[rewrite.event.id, turn.event.id]])
    assert event.headline == turn.event.headline


@with_and_without_embeddings
@pytest.mark.parametrize("address", ["https://orvane.example/news/c", "https://orvane.example/2026/series-c"])
def test_a_post_under_a_new_address_and_date_is_not_new(semantic, address):
    title, text = "Northwind raises $62M Series C", "Northwind has raised $62 million in a Series C round."

    def post(url, day):
        document = found("funding", title, text, day, owner="Northwind").document
        return found("funding", title, text, source=document.model_copy(update={"url": url}))

    assert after(post("http://orvane.example/news/c", 0), post(address, 7), semantic) == []


@with_and_without_embeddings
@pytest.mark.parametrize(
    ("kind", "title"),
    [
        ("workforce", "Northwind to cut 400 jobs at Dresden battery plant"),
        ("funding", "Northwind cuts jobs at Dresden battery plant after €90 million subsidy"),
        ("legal", "Northwind sued over Dresden battery plant"),
    ],
)
def test_a_setback_is_no_repeat_of_a_subsidy(semantic, kind, title):
    subsidy = found("funding", "Northwind gets €90 million state subsidy for Dresden battery plant")
    [event] = after(subsidy, found(kind, title, day=6), semantic)
    assert (event.novelty, event.previous) == ("new", None)


@with_and_without_embeddings
def test_the_first_days_trading_is_no_repeat_of_a_profile(semantic):
    profile = found("funding", "Northwind, the memory maker heading for an $8 billion Shanghai IPO")
    debut = found("funding", "Northwind shares soar in Shanghai debut after $8 billion IPO", day=6)
    assert len(after(profile, debut, semantic)) == 1


@with_and_without_embeddings
def test_closing_one_purchase_is_no_update_of_another(semantic):
    about = "Northwind, a marketing company and agency network,"
    agreed = found("acquisition", "Northwind to Acquire Zesty", f"{about} has agreed to acquire Zesty.")
    title, text = "Northwind Closes Acquisition of Irisan", f"{about} has closed the acquisition of Irisan."
    [event] = after(agreed, found("acquisition", title, text, 6, "completed"), semantic)
    assert (event.novelty, event.previous) == ("new", None)
