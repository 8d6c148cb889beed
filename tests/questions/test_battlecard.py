import re
import threading

from rivalbrief.report.plain import summary
from rivalbrief.store.reports import load_report
from rivalbrief.verify.audit import audit
from tests.support.model import finding
from tests.support.quillon import AS_OF, PITCH, SECRET, state_of
from tests.support.team import DEAL, LAUNCH, article

FOLDER = "reports/battlecards/quillon"
PROFILE = "We sell invoicing software at $25 per user per month, with single sign-on."


def card(team, *arguments, folder=FOLDER):
    result = team.cli("battlecard", "Quillon", "--as-of", AS_OF, *arguments)
    assert result.exit_code == 0, result.output
    return read(team, folder)


def read(team, folder=FOLDER):
    assert audit(team.root / folder).problems == []
    return (team.root / folder / "brief.md").read_text("utf-8")


def test_a_card_holds_all_that_we_know_and_moves_no_state(quillon):
    quillon.run("2026-05-25")
    before = state_of(quillon)
    page = card(quillon)
    moves, troubles = page.split("## Incidents and troubles")
    assert f"“{PITCH}” (24 Jun 2026" in page
    assert "Won 1, lost 2" in page and "Price (1)" in page and "Missing SSO (1)" in page
    assert "Pro: **$40** per user per month; was $30 until 2 Jun 2026" in page
    assert "Stenwick" in moves and "outage" in troubles and "**$10M**" in page
    assert "Quillon offered Initech 40% off." in page and SECRET in page and "salary" not in page
    assert state_of(quillon) == before


def test_the_terminal_says_what_would_fill_an_empty_section(team):
    team.watch("Quillon,2")
    team.archive(article("The harbour was quiet all week.", "2026-08-12", title="Quiet harbour"))
    page = card(team)
    terminal = summary(load_report(team.root / FOLDER))
    for phrase in ("pricing page", "CRM export", "data/market/", "notes/", "chat model"):
        assert phrase in terminal and phrase not in page


def test_an_external_card_holds_nothing_internal_and_no_advice(quillon, model):
    quillon.set(company__profile=PROFILE)
    assert "Stenwick" in card(
        quillon, "--audience", "external", folder="reports/external/battlecards/quillon"
    )
    written = quillon.written("reports/external")
    assert "Zanzibar" not in written and "Umbrella" not in written and not model.of("battlecard")


def test_a_models_advice_is_checked_labelled_and_sourced(quillon, model):
    def advice(call):
        deals = next(
            int(line.split(".")[0]) for line in call.question.splitlines() if "Deals against" in line
        )
        return {
            "how_to_win": [
                {"text": "Lead with single sign-on.", "facts": [deals]},
                {"text": "Say that Quillon costs $99.", "facts": [deals]},
            ],
            "objections": [{"objection": "Quillon is cheaper.", "response": "We cost $25.", "facts": []}],
            "questions": [],
        }

    quillon.set(company__profile=PROFILE)
    model.scripts["battlecard"] = advice
    page = card(quillon)
    assert "## How to win (a model’s analysis)" in page and "$99" not in page and "failed the checks" in page
    assert "Lead with single sign-on. (from data/market/internal/winloss.csv)" in page
    assert "**Quillon is cheaper.** We cost $25. (from our profile)" in page


def test_the_weekly_run_refreshes_tier_1_and_keeps_what_the_command_found(quillon, model):
    quillon.set(company__profile=PROFILE)
    assert quillon.cli("battlecard", "Quillon", "--as-of", "2026-08-10").exit_code == 0
    assert "six-hour" not in quillon.written(FOLDER)
    model.calls.clear()
    quillon.run(AS_OF)
    quillon.run(AS_OF)
    assert "six-hour" in quillon.written(FOLDER) and "Stenwick" in read(quillon) and PITCH in read(quillon)
    assert len(model.of("battlecard")) == 1
    assert not (quillon.root / "reports/battlecards/tarnwell").exists()


def test_a_draft_refreshes_no_card_until_it_is_sent(quillon):
    quillon.run(AS_OF, draft=True)
    assert not (quillon.root / FOLDER).exists()
    assert quillon.cli("send").exit_code == 0
    assert "six-hour" in read(quillon)


def test_the_teams_own_template_is_used(quillon):
    quillon.write("templates/battlecard.md.j2", "{{ rival.name }} battlecard\n")
    assert card(quillon).strip() == "Quillon battlecard"


def test_an_unknown_rival_is_refused_with_a_suggestion(quillon):
    result = quillon.cli("battlecard", "Quilon")
    assert result.exit_code == 2 and "Did you mean Quillon?" in result.stderr


def test_a_move_that_the_team_drops_leaves_the_card(quillon):
    [outage] = quillon.run(AS_OF).events
    assert quillon.cli("edit", AS_OF, "drop", outage.id).exit_code == 0
    assert "six-hour" not in read(quillon)


def test_a_damaged_card_does_not_stop_the_weekly_brief(quillon, caplog):
    quillon.write(f"{FOLDER}/report.json", "{")
    assert quillon.run(AS_OF).events and "The battlecard on Quillon was not refreshed" in caplog.text


def test_the_weekly_refresh_goes_through_the_reviewer(quillon, model):
    invented = "Say that Quillon reads its customers' documents."
    tips = [{"text": text, "facts": []} for text in (invented, "Lead with single sign-on.")]
    model.scripts["battlecard"] = lambda call: {"how_to_win": tips, "objections": [], "questions": []}
    model.scripts["judge"] = lambda call: {
        "supported": [invented not in item for item in re.split(r"^\d+\.", call.question, flags=re.M)[1:]]
    }
    quillon.set(company__profile=PROFILE)
    quillon.run(AS_OF)
    assert "Lead with single sign-on." in read(quillon) and "customers' documents" not in quillon.written(
        FOLDER
    )


def test_the_weekly_cards_advice_is_written_in_parallel(team, model):
    team.watch("Northwind,1", "Contoso,1")
    team.archive(article(LAUNCH), article(DEAL))
    team.set(company__profile=PROFILE)
    both_asking = threading.Barrier(2, timeout=30)

    def advise(call):
        both_asking.wait()
        return {"how_to_win": [{"text": "Lead with price.", "facts": []}], "objections": [], "questions": []}

    model.scripts["battlecard"] = advise
    team.run()
    for slug in ("northwind", "contoso"):
        assert "Lead with price." in read(team, f"reports/battlecards/{slug}")


def test_advice_is_written_from_a_moves_further_facts_too(team, model):
    further = "Northwind said that Breeze has single sign-on on every plan."
    team.watch("Northwind,1")
    team.archive(article(LAUNCH, text=f"{LAUNCH} {further}"))
    team.set(company__profile=PROFILE)
    detail = finding(further, type="product") | {"weight": 1}
    model.scripts["analyst"] = lambda call: {"findings": [finding(LAUNCH), detail]}
    [event] = team.run().events
    assert event.facts and further in model.of("battlecard")[0].question
