"""Forms, messages and errors, as every screen gets them."""

import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.web import app as web_app
from rivalbrief.web.visit import Screen


@pytest.fixture(autouse=True)
def trial_screen(monkeypatch):
    screen = Screen("Trial", "/trial")

    @screen.get("/trial")
    def show(visit):
        return visit.page("error.html", {"message": visit.workspace.settings.company.name, "status": 200})

    @screen.post("/trial/{word}", form_on=show)
    def act(visit, word):
        if word == "crash":
            raise ValueError("a private detail")
        if word == "refuse":
            raise InputError(f"Not {visit.text('name')}.")
        return visit.redirect("/trial", f"Saved {visit.text('name')}.")

    monkeypatch.setattr(web_app, "SCREENS", (*web_app.SCREENS, screen))


def test_a_message_is_shown_once_as_text(client):
    assert "Saved &lt;b&gt;." in client.post("/trial/save", data={"name": " <b> "}).text
    assert "Saved" not in client.get("/trial").text


def test_bad_input_is_shown_on_the_page_of_its_form(client):
    response = client.post("/trial/refuse", data={"name": "this"})
    assert response.status_code == 400
    assert "Not this." in response.text


def test_a_crash_shows_no_details(client):
    response = client.post("/trial/crash")
    assert response.status_code == 500
    assert "private detail" not in response.text
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_each_request_sees_the_settings_as_they_stand(client, team):
    team.set(company__name="Waypost")
    assert "Waypost" in client.get("/trial").text
    team.set(company__nmae="Waypost")
    assert "Did you mean company.name?" in client.get("/trial").text


def test_a_page_has_the_briefs_style_and_the_navigation(page):
    page.goto("/trial")
    assert page.locator("[aria-current]").inner_text() == "Trial"
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(252, 251, 248)"
