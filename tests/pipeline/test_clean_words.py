"""A brief's quotes are whole sentences that add to the headline."""

from tests.support.team import article


def test_a_title_that_the_text_repeats_is_no_part_of_the_quote(team):
    title = "Northwind launches new assembly line in Leeds"
    fact = "The van maker Northwind has launched a new assembly line at its plant in Leeds."
    team.archive(article(f"{title} {fact}", title=f"{title} - Freight Daily"))
    assert [event.evidence[0].quote for event in team.run().events] == [fact]


def test_a_title_is_not_quoted_under_itself_for_its_publishers_name(team):
    headline = "Northwind raises $50M in Series B funding"
    title = f"{headline} - rail weekly Europe"
    team.archive(article("", title=title, url="https://rail-weekly.example/round"))
    assert [event.headline for event in team.run().events] == [headline]
    assert f"> {headline}" not in team.read()
