"""The library leads to a recap's slides, and to the page on which the team writes on it."""

import lxml.html

from rivalbrief.domain.scope import digest
from tests.privacy.planted import unzipped_text
from tests.support.team import FUNDING, WEEK_1, article

PAGE = "/recaps/2026-03-02_2026-03-08"


def test_an_intro_and_a_comment_reach_the_slides(client, team):
    team.archive(article(FUNDING))
    [event] = team.run(WEEK_1).events
    team.cli("recap", "--since", "2026-03-02", "--as-of", WEEK_1)
    links = lxml.html.fromstring(client.get("/briefs").text).xpath("//main//a/@href")
    assert {PAGE, f"/reports{PAGE}/brief.pptx"} <= set(links)

    client.post(f"{PAGE}/intro", data={"text": "Dear board.", "seen": digest("")})
    client.post(f"{PAGE}/moves/{event.id}/note", data={"text": "We saw it coming.", "seen": digest("")})
    slides = unzipped_text(client.get(f"/reports{PAGE}/brief.pptx").content)
    assert "Dear board." in slides and "We saw it coming." in slides

    late = client.post(f"{PAGE}/intro", data={"text": "My own words.", "seen": digest("")})
    assert late.status_code == 400 and "somebody else" in late.text and "My own words." in late.text
    client.post(f"{PAGE}/moves/{event.id}/drop")
    assert "Dropped from this recap" in client.get(PAGE).text
    client.post(f"{PAGE}/moves/{event.id}/restore")
    assert "Top stories" in client.get(PAGE).text
    assert client.get("/recaps/2020").status_code == 404
