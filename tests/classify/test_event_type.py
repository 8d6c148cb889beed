"""The fitted checks on a chat model's type."""

from rivalbrief.classify.event_type import checked_type


def test_a_type_needs_some_sign_in_the_text():
    quote = "Acme raised the price of its Starter plan to $19 a month."
    assert [checked_type(kind, quote) for kind in ("pricing", "leadership")] == ["pricing", "other"]


def test_a_type_in_another_language_is_not_doubted():
    assert (
        checked_type("legal", "Acme muss wegen irreführender Werbung zahlen, entschied das Gericht.")
        == "legal"
    )


def test_a_type_that_the_weights_do_not_know_is_accepted():
    assert checked_type("certification", "Acme earned its ISO 27001 certificate.") == "certification"
