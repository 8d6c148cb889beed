"""Tips that are typed or uploaded in the web app."""

from datetime import date

import lxml.html

from rivalbrief.store.tips import LARGEST_UPLOAD
from tests.support.team import FUNDING, article


def test_a_tip_is_typed_or_uploaded_and_stays_text(client, team):
    client.post("/tips", data={"sender": "Dana <b>", "text": "Contoso gives <script>30%</script> off."})
    page = client.post("/tips", data={"sender": "Lee"}, files={"file": ("../call.txt", b"Kite is for sale.")})
    assert "Dana &lt;b&gt;" in page.text and "<script>30" not in page.text
    assert "Kite is for sale." in page.text and "up to 5 MB" in page.text
    assert len(list((team.root / "notes" / "tips").glob("*.txt"))) == 2


def test_a_refused_tip_keeps_what_was_typed(client, team):
    upload = {"file": ("long.txt", b"a" * (LARGEST_UPLOAD + 1))}
    page = client.post("/tips", data={"sender": "Lee", "text": "See the file."}, files=upload)
    assert page.status_code == 400 and "limit of 5 MB" in page.text and "See the file." in page.text
    assert not (team.root / "notes" / "tips").exists()


def test_a_withdrawn_tip_leaves_the_draft_and_its_file_is_kept(app, client, team):
    team.archive(article(FUNDING, str(date.today())))
    page = client.post("/tips", data={"sender": "Lee", "text": "Pasted by mistake."}).text
    team.run(None, draft=True)
    assert "Pasted by mistake" in team.read(as_of=str(date.today()))
    [tip] = lxml.html.fromstring(page).xpath("//*[@name='tip']/@value")
    assert "Pasted by mistake" not in client.post("/tips/withdraw", data={"tip": tip}).text
    app.app.state.publisher.stop()  # waits until the change is published
    assert "Pasted by mistake" not in team.read(as_of=str(date.today()))
    [kept] = (team.root / "notes/tips/originals").iterdir()
    assert "Pasted by mistake" in kept.read_text()
