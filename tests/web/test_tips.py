"""Tips that are typed or uploaded in the web app."""

from rivalbrief.store.tips import LARGEST_UPLOAD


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
