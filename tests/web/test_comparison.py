"""The page of the feature comparison."""

from tests.pipeline.test_compare import pricing
from tests.web.test_runs import finished


def test_the_team_saves_features_corrects_a_cell_and_publishes(team, client):
    team.write("data/pages/northwind/pricing-2026-02-02.html", pricing())
    assert "proposed from the rivals’ pricing pages" in client.get("/compare").text
    assert client.post("/compare/features", data={"features": "x" * 200}).status_code == 400
    assert "<q>SAML</q>" in client.post("/compare/features", data={"features": "SSO\n\naudit log"}).text

    cell = {"company": "Northwind", "feature": "SSO"}
    page = client.post("/compare/cell", data=cell | {"status": "no", "why": "@<b>Gone</b>"}).text
    assert "<q>@&lt;b&gt;Gone&lt;/b&gt;</q>" in page
    assert "Northwind,SSO,no,,'@<b>Gone</b>" in client.get("/compare/comparison.csv").text
    client.post("/compare/publish")
    assert "The comparison is published." in finished(client)
    assert "corrected by the team" in client.get("/reports/comparisons/all/brief.html").text
    assert "<q>SAML</q>" in client.post("/compare/cell", data=cell | {"undo": "1"}).text
    assert client.post("/compare/cell", data=cell | {"status": "no", "plan": "Pro"}).status_code == 400
