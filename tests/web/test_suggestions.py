"""The page of suggested rivals."""

from rivalbrief.workspace.folder import Workspace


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
