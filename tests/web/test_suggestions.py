"""The page of suggested rivals."""

from rivalbrief.workspace.folder import Workspace
from tests.support.team import WEEK_1, article


def test_one_click_watches_dismisses_or_restores_a_company(team, client):
    rows = "".join(f"{rival} deal,,Closed Lost,9000,{rival}\n" for rival in ("Quillbase", "Trakvana"))
    team.write("notes/deals.csv", f"Opportunity,Close Date,Stage,Amount,Competitor\n{rows}")
    assert "Watch Quillbase" in client.get("/suggestions").text

    page = client.post("/suggestions", data={"dismiss": "Trakvana"}).text
    assert "Watch Trakvana" not in page
    assert Workspace.open(team.root).settings.company.not_rivals == ("Trakvana",)
    assert "Watch Trakvana" in client.post("/suggestions", data={"restore": "Trakvana"}).text

    assert "Watch Quillbase" not in client.post("/suggestions", data={"watch": "Quillbase"}).text
    assert Workspace.open(team.root).watchlist().find("Quillbase")
    assert client.post("/suggestions", data={"watch": "Quillbase"}).status_code == 400


def test_a_reviewer_watches_dismisses_and_drops_from_the_review_page(team, client):
    team.write("rivalbrief.toml", '[company]\nname = "Waypost"\n')
    team.archive(
        article(
            "Brackwell Insurance has signed a partnership with Waypost to offer cheaper cover to fleets.",
            title="Brackwell Insurance partners with Waypost on fleet cover",
        )
    )
    rivals = ("Quillbase", "Trakvana") * 2
    rows = "".join(f"Deal {row},,Closed Lost,9000,{rival}\n" for row, rival in enumerate(rivals))
    team.write("notes/deals.csv", f"Opportunity,Close Date,Stage,Amount,Competitor\n{rows}")
    report = team.run()
    quillbase, trakvana, story = (f"/review/{WEEK_1}/unwatched/{line.id}" for line in report.unwatched_lines)
    page = client.get(f"/review/{WEEK_1}").text
    assert all(f'action="{line}/drop"' in page for line in (quillbase, trakvana, story))

    page = client.post(f"{quillbase}/watch").text
    assert "Now watched" in page
    assert f"{quillbase}/watch" not in page
    assert Workspace.open(team.root).watchlist().find("Quillbase")

    assert f"{trakvana}/drop" not in client.post(f"{trakvana}/dismiss").text
    assert Workspace.open(team.root).settings.company.not_rivals == ("Trakvana",)
    assert client.post(f"{trakvana}/dismiss").status_code == 400
    assert "In our market" not in client.post(f"{story}/drop").text
    assert 'A suggested rival</p><p class="muted">Trakvana' in client.get(f"/review/{WEEK_1}").text
