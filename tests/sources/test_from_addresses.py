"""From three companies' addresses alone to two weekly briefs."""

from contextlib import ExitStack

from tests.support.news import article_page, item, rss
from tests.support.sites import CONTACT, Edgar, Site, greenhouse, roles, web_page
from tests.support.team import WEEK_1, WEEK_2, of

LAUNCH = "Orvane today launched Orvane Review, a code review service that is now available to all customers."
FUNDING = "Veltrix has raised $40 million in a Series B round led by Oak Row, the company said today."
CUTS = "On March 10, 2026, Braxtel announced a plan to lay off 400 employees, or 12% of its workforce."


def pricing(team_price):
    plans = {"Starter": "$9", "Team": team_price}
    cards = "".join(
        f"<div><h2>{name}</h2><p>{price} per user per month</p></div>" for name, price in plans.items()
    )
    return web_page("Pricing", f"<main><h1>Pricing</h1>{cards}</main>")


def sitemap(site, *paths):
    return f"<urlset>{''.join(f'<url><loc>{site.url}{path}</loc></url>' for path in paths)}</urlset>"


def test_a_launch_a_price_change_a_hiring_shift_and_a_filing(team):
    with ExitStack() as stack:
        orvane, veltrix, braxtel, edgar = map(stack.enter_context, (Site(), Site(), Site(), Edgar()))
        advertised = '<link rel="alternate" type="application/rss+xml" href="/rss">'
        hello = item("Hello", "/hello", "Hello. " * 100, "2026-01-05")
        orvane.pages = {
            "/": web_page("Orvane | Code review for teams", "<a href='/pricing'>Pricing</a>", advertised),
            "/rss": rss("Orvane Blog", hello),
            "/pricing": pricing("$29"),
        }
        dated = '<meta property="article:published_time" content="2026-03-04">'
        veltrix.pages = {
            "/": web_page("Veltrix", "<p>Payroll for builders.</p><a href='/jobs.json'>Careers</a>"),
            "/sitemap.xml": sitemap(veltrix, "/", "/about", "/news/series-b"),
            "/news/series-b": article_page("Veltrix raises $40 million", FUNDING, head=dated),
            "/jobs.json": greenhouse(*roles(8)),
        }
        braxtel.pages = {"/": web_page("Braxtel", "<p>Routers for offices.</p>")}
        edgar.revenue(("2025-10-01", "2025-12-31", 86_000_000, "2026-02-10"))
        (team.root / "competitors.csv").unlink()
        team.set(
            sources__seconds_between_requests=0, sources__contact=CONTACT, sources__sec__base_url=edgar.url
        )

        assert team.cli("add", orvane.url, veltrix.url, braxtel.url, "--yes").exit_code == 0
        first = team.run(WEEK_1)

        orvane.pages["/rss"] = rss(
            "Orvane Blog", item("Introducing Orvane Review", "/2", LAUNCH, "2026-03-11"), hello
        )
        orvane.pages["/2"] = article_page("Introducing Orvane Review", LAUNCH)
        orvane.pages["/pricing"] = pricing("$35")
        veltrix.pages["/jobs.json"] = greenhouse(
            *roles(8), *roles(3, 50, "Engineering", "Tokyo", "Site Lead")
        )
        edgar.file("2026-03-11", f"<p>Item 2.05 Costs Associated with Exit Activities</p><p>{CUTS}</p>")
        second = team.run(WEEK_2)

    assert first.complete and second.complete
    assert [(event.competitor, event.type) for event in first.events] == [("Veltrix", "funding")]
    assert sorted((event.competitor, event.type) for event in second.events) == [
        ("Braxtel", "workforce"),
        ("Orvane", "pricing"),
        ("Orvane", "product"),
        ("Veltrix", "expansion"),
    ]
    brief = team.read("brief.md", WEEK_2)
    assert all(text in brief for text in ("Orvane Review", "$29", "$35", "Japan", "400 employees"))
    assert [roles.count for roles in of(second, "Veltrix").open_roles] == [8, 11]
    assert of(second, "Braxtel").figures[0].value == 86_000_000


def test_a_renamed_rival_keeps_its_prices_saved_pages_and_hiring(team):
    team.set(sources__seconds_between_requests=0)
    with Site({"/pricing": pricing("$27"), "/jobs.json": greenhouse(*roles(10))}) as site:
        addresses = f"{site.url}/pricing,{site.url}/jobs.json"
        team.write("competitors.csv", f"name,aliases,pages,jobs\nHaulwise,,{addresses}\nOrvane,,,")
        team.write("data/pages/orvane/pricing-2026-03-02.html", pricing("$29"))
        team.run(WEEK_1)
        rows = [f"Haulwise Technologies,Haulwise,{addresses}", "Orvane Labs,Orvane,,"]
        team.write("competitors.csv", "\n".join(["name,aliases,pages,jobs", *rows]))
        team.write("data/pages/orvane-labs/pricing-2026-03-12.html", pricing("$35"))
        site.pages = {"/pricing": pricing("$19"), "/jobs.json": greenhouse(*roles(30))}
        headlines = " | ".join(event.headline for event in team.run(WEEK_2).events)
    for change in ("to $19 per user a month (was $27)", "from 10 to 30", "a month (was $29)"):
        assert change in headlines


def test_a_name_is_taken_from_no_greeting_slogan_or_sign_in_page(team):
    links = "<a href='/help'>Help</a><a href='/privacy'>Privacy</a><a href='/terms'>Terms</a>"
    pages = [
        web_page("Welcome to Vantor - fleet software", "<p>Routes for vans.</p>"),
        web_page("Okta", f"<form><input name='user'><input type='password'></form>{links}"),
        web_page("Sign In | Okta", f"<form><input name='user'></form>{links}"),
    ]
    team.set(sources__seconds_between_requests=0)
    with ExitStack() as stack:
        result = team.cli("add", *(stack.enter_context(Site({"/": page})).url for page in pages), "--yes")
    assert result.exit_code == 1 and result.stderr.count("a sign-in page") == 2
    assert "Added Vantor to" in result.stdout
