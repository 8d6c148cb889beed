"""The Briefs, Search and Ask screens."""

import lxml.html

from tests.support.team import DEAL, FUNDING, WEEK_1, WEEK_2, article


def test_past_briefs_can_be_opened_searched_and_asked(client, team):
    assert "Nothing has been written yet" in client.get("/briefs").text
    team.archive(article(FUNDING), article(DEAL, "2026-03-11"))
    team.run(WEEK_1)
    team.run(WEEK_2)

    links = lxml.html.fromstring(client.get("/briefs").text).xpath(
        "//main//a[starts-with(@href, '/reports')]/@href"
    )
    assert {f"/reports/{WEEK_1}/brief.html", f"/reports/{WEEK_2}/dossiers/contoso.html"} <= set(links)
    assert {client.get(link).status_code for link in links} == {200}

    found = client.get("/briefs", params={"q": "raising harbor"}).text
    assert FUNDING in found and f"/reports/{WEEK_1}/brief.html" in found and "Tailspin" not in found
    team.write("competitors.csv", "name,aliases\nNørdvind,Northwind|Brisé\nContoso,")
    assert FUNDING in client.get("/briefs", params={"q": "brise harb"}).text
    assert "<script>x" not in client.get("/briefs", params={"q": '"><script>x'}).text

    answer = client.post("/ask", data={"q": "Who did Contoso acquire?"}).text
    assert DEAL in answer and f'href="{article(DEAL)["url"]}"' in answer
    assert "Ask a question" in client.post("/ask", data={"q": "?"}).text


def test_the_shared_index_searches_past_briefs_inside_the_app(page, team):
    team.archive(article(FUNDING), article(DEAL, "2026-03-11"))
    first = team.run(WEEK_1)
    team.run(WEEK_2)
    team.cli("edit", WEEK_1, "reword", first.events[0].id, "Northwind </script><!-- raises")
    page.goto("/reports/")
    page.get_by_role("searchbox").fill("harbor")
    page.get_by_text("1 move, newest brief first.", exact=True).wait_for()
    page.get_by_role("link", name="Northwind </script><!-- raises").click()
    page.wait_for_url(f"**/{WEEK_1}/dossiers/northwind.html*")
    page.go_back()
    page.get_by_text("1 move, newest brief first.", exact=True).wait_for()
