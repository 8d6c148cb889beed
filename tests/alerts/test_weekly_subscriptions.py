"""A weekly subscription gets the brief cut down to its moves, by the rules of the whole brief."""

from tests.report.test_owed import mail  # noqa: F401
from tests.support.team import DEAL, FUNDING, HIRE, WEEK_1, article


def test_it_gets_its_moves_once_and_only_when_the_draft_is_sent(scene):
    scene.set(delivery__urls=[scene.hook("everyone")])
    scene.subscribe("product", when="weekly", types=["acquisition"])
    scene.subscribe("sales", when="weekly", types=["pricing"])
    scene.look(2)
    scene.publish(article(DEAL), article(FUNDING))
    scene.look(4)
    scene.team.run(WEEK_1, draft=True)
    assert not scene.chat.requests
    for _ in range(2):
        assert scene.team.cli("send", WEEK_1).exit_code == 0
    scene.publish(article(HIRE))
    scene.team.run(WEEK_1)
    [product], [sales] = scene.messages("product"), scene.messages("sales")
    assert "Competitor brief for product" in product and "Tailspin" in product and "Northwind" not in product
    assert "no move of the kinds" in sales
    whole, update = scene.messages("everyone")
    assert "Series B" in whole and "Dana Reyes" in update


def test_its_mail_has_nothing_of_other_moves_and_no_attachment(scene, mail):  # noqa: F811
    scene.set(output__formats=["docx"], delivery__urls=[mail.address("ann")])
    scene.subscribe("product", when="weekly", tiers=[2], urls=[mail.address("ann")])
    scene.publish(article(DEAL), article(FUNDING), article(HIRE))
    scene.team.run(WEEK_1)
    whole, part = mail.mails
    assert any(piece.get_filename() for piece in whole.walk())
    assert not any(piece.get_filename() for piece in part.walk())
    text = part["subject"] + "".join(
        (piece.get_payload(decode=True) or b"").decode() for piece in part.walk()
    )
    assert "Tailspin" in text
    assert not [word for word in ("Northwind", "Series B", "Fabrikam", "Attached") if word in text]


def test_a_misspelt_competitor_is_reported_and_stops_no_other_delivery(scene):
    scene.set(delivery__urls=[scene.hook("everyone")])
    scene.subscribe("product", when="weekly", competitors=["Contsoo"])
    scene.publish(article(DEAL))
    [problem] = scene.team.run(WEEK_1).undelivered
    assert "Did you mean Contoso?" in problem and len(scene.messages("everyone")) == 1
    assert not scene.messages("product")
