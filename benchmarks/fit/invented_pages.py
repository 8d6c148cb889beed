"""Builds invented pricing pages, and pages without plans, in the many ways in which sites are marked up."""

import random
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

PARTS = tomllib.loads((Path(__file__).parents[1] / "cases" / "pricing_parts.toml").read_text("utf-8"))
TEXT_PARTS = ("name", "tagline", "price", "terms", "text", "badge", "eyebrow", "list head")
Plan = dict[str, Any]
"""A plan's `name`, its `kind` and its `amounts`.

The kinds are paid, free, contact, unclear (its amounts must not be claimed)
and extra (an add-on, which may be read).
"""


class LabelledPage(NamedTuple):
    """A page with its plans. An amount that is no plan's is no price."""

    html: str
    plans: list[Plan]
    company: str = ""


def invented_page(seed: int) -> LabelledPage:
    """Return the page that a seed stands for."""
    site = _Site(seed)
    return LabelledPage(site.page(), site.plans)


class _Site:
    """One invented site. A `habit` is the same on all its cards, and a `chance` differs among them."""

    def __init__(self, seed: int) -> None:
        self.seed, self.random = seed, random.Random(seed)
        self.classes = PARTS["classes"][self.random.choice([*PARTS["classes"], "plain", "named", "tailwind"])]
        self.money = self.words("money")
        self.used: set[float] = set()
        self.plans: list[Plan] = []

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def habit(self, topic: str, share: float) -> bool:
        return random.Random(f"{self.seed} {topic}").random() < share

    def usual(self, topic: str, options: str) -> str:
        return random.Random(f"{self.seed} {topic}").choice(options.split("|"))

    def words(self, kind: str) -> str:
        text = self.random.choice(PARTS["words"][kind].split("|"))
        if "{sum}" in text:
            scale = self.random.choice(["M", "k", "B", ",000", ",204,331"]) if self.chance(0.15) else ""
            text = text.replace("{sum}", self.money.format(self.digits(self.amount()) + scale))
        plan = self.random.choice(self.plans)["name"] if "{plan}" in text and self.plans else "Pro"
        return str(
            text.replace("{plan}", plan).replace("{n}", str(self.random.choice([1, 3, 5, 10, 50, 500])))
        )

    def amount(self) -> float:
        """Return an amount that the page does not have yet, so that each amount has one meaning."""
        while True:
            amount = float(int(10 ** self.random.uniform(0.3, self.random.choice([2, 2, 3, 3, 4.4]))))
            amount = round(amount / 100 if self.chance(0.06) else amount + self.chance(0.15) * 0.99, 2)
            if amount not in self.used:
                self.used.add(amount)
                return amount

    def digits(self, amount: float) -> str:
        whole = amount == int(amount) and not self.habit("cents", 0.1)
        return format(amount, ("," if self.habit("commas", 0.7) else "") + (".0f" if whole else ".2f"))

    def tag(self, part: str, inside: str, tags: str = "div") -> str:
        """Return an element with this site's tag and classes for a part."""
        name, letters = self.usual(f"{part} tag", tags), random.Random(f"{self.seed} {part} letters")
        classes = re.sub(
            "#", lambda _: letters.choice("0123456789abxz"), self.usual(part, self.classes.get(part, ""))
        )
        if (
            part in TEXT_PARTS
            and "<p" not in inside
            and "<div" not in inside
            and self.habit("site builder", 0.1)
        ):
            return f'<div class="box-{letters.randint(0, 999)}"><p class="text">{inside}</p></div>'
        if classes and self.habit("shared class", 0.1):
            classes = f"has-text-colour {classes}"
        element = f'<{name} class="{classes}">{inside}</{name}>' if classes else f"<{name}>{inside}</{name}>"
        return f"<div>{element}</div>" if name[0] in "hpd" and self.habit(f"wrap {part}", 0.2) else element

    def some(self, make: Callable[[], str], least: int, most: int) -> str:
        return "".join(make() for _ in range(self.random.randint(least, most)))

    def page(self) -> str:
        has_plans = self.chance(0.85)
        title = self.words("title" if has_plans and self.chance(0.9) else "other_title")
        layouts = [self.cards] * 12 + [
            self.flat,
            self.flat,
            self.columns,
            self.columns,
            self.rows,
            self.rows,
            self.items,
            self.grid,
        ]
        body = ""
        if has_plans:
            self.invent_plans()
            body = self.random.choice(layouts)()
            if self.chance(0.3):
                body = f"<h2>{self.words('section')}</h2>{body}"
                body = f"<section>{body}</section>" if self.chance(0.7) else body
        others = [
            self.questions,
            self.figures,
            self.calculator,
            self.closing,
            self.topics,
            self.rivals,
            self.prose,
        ]
        others += [self.comparison] * 2 * has_plans
        count = 0 if has_plans and self.chance(0.25) else self.random.randint(1, 5)
        sections = [part() for part in self.random.sample(others, count)]
        sections = [f"<section>{part}</section>" if self.chance(0.8) else part for part in sections]
        sections.insert(int(self.chance(0.15)), body)
        if self.chance(0.15):
            return "".join(sections)
        lead = f"<p>{self.words('prose')}</p>" * self.chance(0.5)
        return (
            f"<head><title>{title}</title></head><body><main><h1>{title}</h1>{lead}{''.join(sections)}</main>"
        )

    def invent_plans(self) -> None:
        count = self.random.choice([1, 1, 2, 2, 2, 3, 3, 4])
        middle = "contact" if count > 1 and self.chance(0.07) else "paid"
        for kind in ["free"] * self.chance(0.5) + [middle] * count + ["contact"] * self.chance(0.5):
            name = self.random.choice(PARTS["names"]["paid" if kind == middle else kind].split("|"))
            name = self.new_name() if self.habit("own names", 0.3) else name
            name = self.usual(
                "name form", "{}|" * 14 + "{} Plan|{} plan|Northwind {}|Northwind for {}"
            ).format(name)
            name = name.upper() if self.habit("capitals", 0.1) else name
            if all(name.casefold() != plan["name"].casefold() for plan in self.plans):
                self.plans.append({"name": name, "kind": kind, "amounts": []})

    def new_name(self) -> str:
        """Return a name that no list has, so that the models cannot lean on known words."""
        first, second = ("".join(self.random.choices("bdklmnrstvaeiou", k=6)).title() for _ in range(2))
        forms = (
            "{0}|{0}|{0}|{0}|{0} {1}|{0} {1}|{0} licence|{0} {2}|X{2} ({2}GB)|{0}-{1}|The {0} {1}|{0} & {1}"
        )
        form = self.usual("own name", forms) if self.chance(0.6) else self.random.choice(forms.split("|"))
        return form.format(first, second, self.random.randint(2, 99))

    def sum_of(self, plan: Plan) -> str:
        """Return a further price of a plan, as plain text."""
        plan["amounts"].append(self.amount())
        return self.money.format(self.digits(plan["amounts"][-1]))

    def plain_price(self, plan: Plan) -> str:
        if plan["kind"] == "contact" or (plan["kind"] == "free" and self.habit("free in words", 0.45)):
            return self.words(plan["kind"])
        if plan["kind"] == "free":
            return self.money.format(self.digits(0))
        if not plan["amounts"] and self.chance(0.02):
            plan["kind"] = "unclear"
            return self.words("trial")
        if self.habit("placeholders", 0.07) and len(self.plans) > 1:
            plan["kind"], plan["amounts"] = "unclear", [0]
            return self.money.format(self.usual("placeholder", "0|0|0.00|0.00|00"))
        return self.money.format(self.digits(plan["amounts"][0])) if plan["amounts"] else self.sum_of(plan)

    def price(self, plan: Plan) -> str:
        """Return the markup of a plan's price, with its terms and whatever stands beside it."""
        price, tags = self.plain_price(plan), "div|div|div|p|p|p|p|h2|h3|h4|h1|span|span|button"
        if not re.search(r"\d", price) or "free" in price.casefold():
            is_left_out = plan["kind"] == "contact" or re.match("(?i)free", plan["name"])
            return "" if is_left_out and self.habit("button only", 0.4) else self.tag("price", price, tags)
        terms = self.usual("terms", PARTS["words"]["terms"]) if self.chance(0.85) else self.words("terms")
        if plan["kind"] == "unclear" and self.habit("left empty", 0.4):
            return self.tag("price", self.usual("empty", "$|$--|…|") + (terms or "/month"), tags)
        if plan["kind"] == "paid" and self.habit("in a button", 0.03):
            return self.tag(
                "button", self.usual("buy", "Buy for |Buy now – |Subscribe for |Get it for ") + price, "a"
            )
        if self.habit("split", 0.3):
            price = re.sub(r"[\d,.]+\d|\d|[^\d\s]+", r"<span>\g<0></span>", price)
        elif self.habit("inner", 0.5):
            price = self.tag("amount", price, "span|b|strong")
        price = self.words("lead") + price if self.chance(0.1) else price
        below = ""
        if plan["kind"] == "paid" and self.habit("offer above", 0.07):
            kind = self.usual("line above", "offer_above|line_above")
            plan["kind"] = "unclear" if kind == "offer_above" else "paid"
            return self.tag("note", self.words(kind), "p|div") + self.tag("price", price + terms, tags)
        if plan["kind"] == "paid":
            price, below = self.with_more_sums(plan, price, terms)
        if self.habit("terms below", 0.3) and terms:
            return self.tag("price", price, tags) + self.tag("terms", terms, "p|div|div|h5") + below
        terms = self.tag("terms", terms, "span|small") if self.habit("terms apart", 0.7) else terms
        if below and self.habit("all in one line", 0.35):
            terms, below = f"{terms} <span>{re.sub('<.*?>', '', below)}</span>", ""
        return self.tag("price", price + terms, tags) + below

    def with_more_sums(self, plan: Plan, price: str, terms: str) -> tuple[str, str]:
        """Return a paid plan's price and the line below it, either of which may have another amount."""
        below = ""
        if self.habit("switch", 0.15):
            part = self.usual("position", "span|div")
            other = (
                f'<{part} class="price-yearly" {self.usual("hide", "hidden|")}>{self.sum_of(plan)}</{part}>'
            )
            price = f'<{part} class="price-monthly">{price}</{part}>{other}'
        elif self.habit("other billing", 0.15):
            forms = "or {} billed annually|{} billed yearly|{} if billed monthly|or {}/year|billed yearly, {}/year|{} when paying monthly|Billed annually at {}|or {}/yr|billed annually ({}/year)|{} per year|Per month, billed annually (%s up front). {} if billed monthly.|{}/mo billed monthly|({} month-to-month)"  # noqa: E501
            below = self.usual("billing form", forms).format(self.sum_of(plan))
            below = below.replace("%s", self.money.format(self.digits(self.amount())))
        elif self.habit("savings", 0.15):
            below = self.words("saving")
        elif self.habit("opening offer", 0.1):
            plan["kind"], below = "unclear", self.words("opening_offer")
            below = f"{self.words('note')}<br>{below}" if self.habit("offer further down", 0.3) else below
        elif self.habit("unmarked former price", 0.06):
            plan["kind"], price = "unclear", f"{self.sum_of(plan)} {price}"
        elif self.habit("two prices", 0.03):
            price += f"</p><p>{self.sum_of(plan)}"
        elif self.habit("former price in words", 0.02):
            price = f"Was {self.money.format(self.digits(self.amount()))} now {price}"
        elif self.habit("stray digits", 0.02):
            plan["kind"], price = "unclear", f"{price}<span>{self.random.choice([1, 9, 15, 240])}</span>"
        elif self.chance(0.02):
            price += f" {self.random.choice('-–')} {self.money.format(self.digits(self.amount()))}"
        else:
            below = self.small_print()
        return price, below and self.tag("terms", below, "p|div")

    def small_print(self) -> str:
        """Return a line below a price that has no price of the plan, or ""."""
        if self.habit("allowance", 0.08):
            return self.words("sum_in_feature")
        if self.habit("further charge", 0.2):
            return self.words("further_charge")
        return self.usual("note words", PARTS["words"]["note"]) * self.habit("note", 0.3)

    def card(self, plan: Plan) -> str:
        badge = self.tag("badge", self.words("badge"), "div|span|p|h6") if self.chance(0.2) else ""
        name = plan["name"]
        if badge and self.habit("badge in name", 0.25):
            name, badge = f"{name} <span>{self.words('badge')}</span>", ""
        name = self.tag("name", name, "h3|h3|h3|h3|h2|h2|h4|h4|h5|h6|div|div|p|p|span|b")
        name = name + badge if self.habit("badge after", 0.3) else badge + name
        if self.habit("eyebrow", 0.1):
            name = self.tag("eyebrow", self.usual("above", PARTS["words"]["eyebrow"]), "p|div|span") + name
        tagline = self.tag("tagline", self.words("tagline"), "p|p|p|p|div|div|h4|h5|h3|i") * self.habit(
            "has tagline", 0.65
        )
        is_sold = plan["kind"] == "contact" or (plan["kind"] != "free" and self.chance(0.08))
        label = self.words("contact_button" if is_sold else "button")
        price = self.price(plan)
        button = self.tag("button", label, "a|a|button") * (self.habit("has button", 0.8) or not price)
        if self.habit("second tagline", 0.12):
            tagline += self.tag(
                "audience", f"{self.words('eyebrow')} <span>{self.words('tagline')}</span>", "p|div"
            )
        parts = {"n": name, "t": tagline, "p": price, "b": button, "f": self.features()}
        order = self.usual("order", "ntpbf|ntpfb|ntpfb|nptfb|nptfb|nptbf|npbtf|ntfpb|ntfpb|pntfb|ntpbf|npfbt")
        pieces, split = [parts[letter] for letter in order], int(self.usual("groups", "0|0|0|1|2|3"))
        if split:
            pieces = [self.tag("head", "".join(pieces[:split])), self.tag("body", "".join(pieces[split:]))]
        card = self.tag("card", "".join(pieces), "div|div|div|div|article|li|section")
        return f'<div class="featured">{card}</div>' if badge and self.chance(0.3) else card

    def features(self) -> str:
        if self.habit("no features", 0.2):
            return ""
        as_list = self.habit("list", 0.7)

        def item() -> str:
            text = self.words("sum_in_feature" if self.chance(0.12) else "feature")
            text = re.sub(r"^\S+", r"<strong>\g<0></strong>", text) if self.habit("bold", 0.15) else text
            return self.tag(
                "feature", self.tag("text", text, "span|span|p|div"), "li" if as_list else "div|p"
            )

        head = self.tag("list head", self.words("list_head"), "p|div|h4|h5") * self.habit("has head", 0.3)
        items = self.some(item, 1, int(self.usual("features", "1|3|6|6|14")))
        return head + self.tag("list", items, "ul" if as_list else "div")

    def cards(self) -> str:
        cards = [self.card(plan) for plan in self.plans]
        below = ""
        if len(cards) > 2 and self.chance(0.15):  # the last plan is set apart, in a style of its own
            self.seed += 10**6
            cards.pop()
            self.plans[-1]["amounts"] = []
            below = self.card(self.plans[-1])
        grid = self.tag("cards", "".join(cards))
        if not below and self.chance(0.12):  # a second set of cards, for the other position of a switch
            again = self.tag("cards", self.cards_again())
            grid = f'<div id="monthly">{grid}</div><div id="yearly">{again}</div>'
        tabs = "".join(f"<button>{plan['name']}</button>" for plan in self.plans) * self.chance(0.05)
        switch = "<div><label>Monthly</label><label>Yearly</label><span>Save 20%</span></div>" * self.chance(
            0.3
        )
        return switch + tabs + grid * self.random.choice([1] * 8 + [2, 3]) + below

    def cards_again(self) -> str:
        """Return the plans' cards with new amounts."""
        copies: list[Plan] = [plan | {"amounts": []} for plan in self.plans]
        cards = "".join(map(self.card, copies))
        for plan, copy in zip(self.plans, copies, strict=True):
            plan["amounts"] += copy["amounts"]
        return cards

    def line_price(self, plan: Plan) -> str:
        price = self.plain_price(plan)
        return price + self.usual("terms", PARTS["words"]["terms"]) * bool(re.search(r"\d", price))

    def flat(self) -> str:
        """Return plans as a document sets them, with nothing around each one."""
        forms = (
            "<h2>{0}</h2><p>{1}</p>{2}|<h3>{0}</h3><p>{1}</p>{2}|<h3>{0}</h3>{2}<p><b>{1}</b></p>|"
            "<p>{0}</p><p>{1}</p>{2}|"
            "<h3>{0} – {1}</h3>{2}|<h2>{0}: {1}</h2>{2}|<dt>{0}</dt><dd>{1}</dd>|<h3>{0} ({1})</h3>{2}|"
            "<h2>{0}</h2><p>The {0} plan costs {1} and comes with updates.</p>{2}|"
            '<ul><li class="header">{0}</li><li>{1}</li><li>Email</li></ul>|'
            "<div><a><span>{0}</span><span>{1}</span></a></div>"
        )
        below = self.usual("below", "tagline|feature|prose")
        form = self.usual("flat", forms)
        return "".join(
            (form if plan["kind"] == "paid" else re.sub(r"The .*updates\.", "{1}", form)).format(
                plan["name"],
                self.line_price(plan),
                self.features() if self.habit("flat list", 0.4) else f"<p>{self.words(below)}</p>",
            )
            for plan in self.plans
        )

    def items(self) -> str:
        form = self.usual("item", "{}: {}|{}: {}|<b>{}</b>: {}|{} – {}|<strong>{}</strong> {}|{} - {}|{} {}")
        items = (form.format(plan["name"], self.line_price(plan)) for plan in self.plans)
        return "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"

    def rows(self) -> str:
        """Return a table with a row for each plan."""
        columns = self.usual(
            "columns",
            "Price|Price|Users,Price|Price per month|Monthly,Per year|Storage,Cost,Overage|"
            "Monthly,Annual|Price,Setup fee|CPUs,Memory,Per hour",
        )

        def cell(plan: Plan, column: str) -> str:
            if column in ("Users", "Storage", "CPUs", "Memory"):
                return str(self.random.randint(1, 64))
            if column in ("Overage", "Setup fee"):
                return self.money.format(self.digits(self.amount()))
            is_second = column in ("Per year", "Annual") and plan["kind"] == "paid"
            return self.sum_of(plan) if is_second else self.line_price(plan)

        head = [self.usual("corner", "Plan|Tier|Name|Extra|Edition|Instance|"), *columns.split(",")]
        body = [[plan["name"], *(cell(plan, column) for column in head[1:])] for plan in self.plans]
        return self.table([head, *body] if self.chance(0.85) or len(head) > 2 else body)

    def columns(self) -> str:
        """Return a table with a column for each plan, priced in its head or in a row."""
        corner = self.usual("corner", "|Plan|Features|Compare plans")
        if self.chance(0.45):
            heads = [self.tag("name", plan["name"], "p|h3|div|h4") + self.price(plan) for plan in self.plans]
            return self.table([[corner, *heads][self.chance(0.2) :], *self.feature_rows()])
        label = self.usual("price row", "Price|Price|Pricing|Monthly price|Cost|Per month|Monthly||Preis")
        body = self.feature_rows()
        body.insert(self.random.choice([0, 0, len(body)]), [label, *map(self.line_price, self.plans)])
        if self.chance(0.25):
            annual = [self.sum_of(plan) + "/mo" if plan["kind"] == "paid" else "" for plan in self.plans]
            first = next(at for at, row in enumerate(body) if row[0] == label)
            body[first][0] = self.usual("by month", "Monthly|Billed monthly|Monthly price|Pay monthly")
            body.insert(first + 1, [self.usual("by year", "Annual|Billed annually|Yearly price"), *annual])
        return self.table([[corner, *(plan["name"] for plan in self.plans)], *body])

    def grid(self) -> str:
        """Return elements that set the plans' names in one row and their prices in the next."""
        names = [self.tag("name", plan["name"], "p|h3|div|label") for plan in self.plans]
        names = [name + f"<p>{self.words('tagline')}</p>" * self.habit("has tagline", 0.5) for name in names]
        prices = [self.price(plan) or self.words(plan["kind"]) for plan in self.plans]
        if len(self.plans) < 3 or sum(plan["kind"] != "contact" for plan in self.plans) < 2:
            for plan in self.plans[len(self.plans) == 1 :]:  # too few columns to tell the layout from cards
                plan["kind"] = "unclear"
        rows = [names, prices, [f"<a>{self.words('button')}</a>" for _ in names]]
        lines = ["".join(f'<div class="row{at}">{cell}</div>' for cell in row) for at, row in enumerate(rows)]
        return (
            "<div>"
            + "".join(self.tag("row", line) if self.habit("rows", 0.6) else line for line in lines)
            + "</div>"
        )

    def feature_rows(self) -> list[list[str]]:
        count = self.random.randint(0, 6)
        rows = [[self.words("feature"), *(self.words("cell") for _ in self.plans)] for _ in range(count)]
        if self.chance(0.3):
            sums = (self.other_price() if plan["kind"] == "paid" else "—" for plan in self.plans)
            rows.insert(self.random.randint(0, count), [self.words("paid_extra"), *sums])
        return rows

    def other_price(self) -> str:
        """Return a price that is no plan's."""
        return self.money.format(self.digits(self.amount())) + self.usual("other terms", "/mo|/month||/user")

    def comparison(self) -> str:
        """Return a table, or a grid of elements, that compares the plans' features."""
        rows = [["Features", *(plan["name"] for plan in self.plans)], *self.feature_rows()]
        if self.chance(0.5):
            return f"<h2>Compare plans</h2>{self.table(rows)}"
        cells = (
            [self.tag("row head", row[0], "div|p|h4"), *(self.tag("cell", text, "div|p") for text in row[1:])]
            for row in rows
        )
        lines = (
            self.tag("row", "".join(row)) + f"<h3>{self.words('topic')}</h3>" * self.chance(0.25)
            for row in cells
        )
        return f"<h2>Compare features</h2><div>{''.join(lines)}</div>"

    def table(self, rows: list[list[str]]) -> str:
        head = self.usual("head cell", "th|th|td")
        lines = (
            "".join(f"<{'td' if at else head}>{text}</{'td' if at else head}>" for text in row)
            for at, row in enumerate(rows)
        )
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"

    def questions(self) -> str:
        def question() -> str:
            answer = self.words("prose" if self.chance(0.6) else "sum_in_feature")
            return self.tag("question", self.words("question"), "h3|h4|summary|dt") + f"<div>{answer}</div>"

        return "<h2>Frequently asked questions</h2>" * self.chance(0.7) + self.some(question, 1, 5)

    def figures(self) -> str:
        def figure() -> str:
            scale = self.random.choice(["M", "B", "k", "M+", ",000", ",204,331", ""])
            total = self.money.format(f"{int(self.amount()) + 1}{scale}")
            head = f"<h3>{self.words(self.random.choice(['caption_head', 'topic']))}</h3>" * self.habit(
                "figure head", 0.5
            )
            caption = f"<p>{self.words('caption')}</p>" * (not (head and scale) or self.chance(0.6))
            return f"<div>{head}{self.tag('figure', total, 'p|div|h3')}{caption}</div>"

        return self.some(figure, 1, 3)

    def calculator(self) -> str:
        def line() -> str:
            total = self.money.format(self.random.choice(["0.00", self.digits(self.amount())]))
            label = self.tag("label", self.words("total"), "p|span|h4|label|div")
            return (
                f"<div>{label}{self.tag('total', total + self.random.choice(['', '/mo']), 'p|span|h3')}</div>"
            )

        head = self.random.choice(
            ["Estimate your bill", "Pricing calculator", "Calculate your savings", "An example"]
        )
        classes = self.usual("tool", "calculator|estimate||")
        return f'<div class="{classes}"><h2>{head}</h2>{self.some(line, 1, 3)}</div>'

    def closing(self) -> str:
        buttons = f"<a>{self.words('button')}</a><a>{self.words('contact_button')}</a>"
        buttons = buttons.replace("a>", "div>") if self.chance(0.3) else buttons
        below = f"<p>{self.words('prose')}</p><div>{buttons}</div>"
        below = f"<a>{self.words('contact_button')}</a>" if self.chance(0.35) else below
        return f"<div><h2>{self.words('closing')}</h2>{below}</div>"

    def topics(self) -> str:
        def topic() -> str:
            text = self.words(self.random.choice(["prose", "feature", "tagline"]))
            link = f"<a>{self.words(self.random.choice(['button', 'button', 'contact_button']))}</a>"
            return self.tag(
                "topic", f"<h3>{self.words('topic')}</h3><p>{text}</p>{link * self.habit('links', 0.4)}"
            )

        return f"<div>{self.some(topic, 2, 4)}</div>"

    def rivals(self) -> str:
        rows = [[self.words("rival"), self.other_price()] for _ in range(self.random.randint(1, 3))]
        if self.plans and self.chance(0.5):
            names, prices = zip(*rows, strict=True)
            label = self.random.choice(["Price", "Monthly cost", "Starting price"])
            features = [[self.words("feature"), *"✓—✓—"[: len(rows) + 1]] for _ in range(3)]
            table = [["", "Northwind", *names], [label, self.other_price(), *prices], *features]
            return f"<h2>{self.words('rivals')}</h2>{self.table(table)}"
        cards = "".join(f"<div><p>{name}</p><p>{price}</p></div>" for name, price in rows)
        return f"<h2>{self.words('rivals')}</h2>" + (
            self.table([["Tool", "Price"], *rows]) if self.chance(0.6) else cards
        )

    def prose(self) -> str:
        return self.some(lambda: f"<p>{self.words('prose')}</p>", 1, 3)
