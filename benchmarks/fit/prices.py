"""Fits the two models that find a pricing page's plans: which text is a name, and which is a price.

    python -m benchmarks.fit.prices PAGES [--validate]

PAGES is a folder that holds the real pages that `cases/pricing_pages.jsonl` names, gzipped.
"""

import argparse
import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks.fit.invented_pages import PARTS, LabelledPage, Plan, invented_page
from benchmarks.fit.training import STEP, Table, save
from rivalbrief.domain.figures import UNREAD
from rivalbrief.models.linear import Linear
from rivalbrief.sources.pages.candidates import NAME_MODEL, PRICE_MODEL, Candidates, Features, Text, is_free
from rivalbrief.sources.pages.money import MONEY, listed, read_money
from rivalbrief.sources.pages.offers import read_candidates, read_page
from rivalbrief.sources.webpage import parse_html
from rivalbrief.text.words import fold

CASES = Path(__file__).parents[1] / "cases" / "pricing_pages.jsonl"
INVENTED = 1500
RIVAL_NAMES = 6  # the texts nearest to a true name, which are ranked against it with a third of the rest
CASE_WEIGHT = 4  # how many generated pages a labelled one counts for
STAND_INS = {fold(phrase) for phrase in listed("unpriced") | listed("free")}


class Example(NamedTuple):
    """A labelled page's candidates, each with its verdict and its plan's name. Doubtful ones are left out."""

    candidates: Candidates
    verdicts: dict[Text, tuple[str, Text | None]]
    company: str
    weight: float


def labelled_pages(folder: Path) -> Iterator[LabelledPage]:
    """Yield the pages of the cases file: real ones from the folder, and invented ones from the file."""
    for row in map(json.loads, CASES.read_text("utf-8").splitlines()):
        html = row.get("html") or gzip.decompress((folder / row["file"]).read_bytes()).decode(
            errors="replace"
        )
        yield LabelledPage(html, row["plans"], row.get("company", ""))


def example(page: LabelledPage, weight: float) -> Example:
    """Work out from a page's plans which of its candidates are their prices, and under which names."""
    candidates, _ = read_candidates(parse_html(page.html))
    plans = {fold(plan["name"]): plan for plan in reversed(page.plans)}
    verdicts: dict[Text, tuple[str, Text | None]] = {}
    seen = set()
    for price in candidates.prices:
        money = read_money(price.text) if MONEY.match(price.text) else None
        names = [name for name in candidates.names_for(price) if fold(name.text) in plans]
        if money:
            names = [name for name in names if money.amount in _amounts(plans[fold(name.text)])]
        name = _closest(candidates, price, names, bool(money))
        plan = plans[fold(name.text)] if name else None
        if money and plan:
            if (name, money.amount) not in seen and (
                money.amount or _is_in_card(candidates, price, name, plans)
            ):
                verdicts[price] = (plan["kind"] if plan["kind"] in ("unclear", "extra") else "price", name)
            seen.add((name, money.amount))
        elif money:
            verdicts[price] = ("no", None)
        elif (
            plan and _is_in_card(candidates, price, name, plans) and _stands_in(candidates, price, name, plan)
        ):
            verdicts[price] = ("price", name)
        elif not (plan and plan["kind"] == "extra"):
            verdicts[price] = ("no", None)
    return Example(candidates, verdicts, page.company, weight)


def _amounts(plan: Plan) -> list[float]:
    return [0] if plan["kind"] == "free" else list(plan["amounts"])


def _closest(candidates: Candidates, price: Text, names: list[Text], is_amount: bool) -> Text | None:
    """Return the name that heads a price's column or row, or else the nearest in the page's tree."""
    outline = candidates.outline

    def distance(name: Text) -> tuple[bool, int, bool, int]:
        above = (*outline.heads_of(price.at), candidates.grid_head(price.at))
        heads = any(name.at in outline.spans.get(head, ()) for head in above)
        is_copy = name.at == price.at and name.start == price.start and not is_amount
        is_copy = is_copy and any(other.text == name.text and 0 < price.at - other.at < 4 for other in names)
        card = outline.spans[outline.common_holder(price.at, name.at)]
        return not heads, len(card) + 1000 * is_copy, name.at > price.at, abs(price.at - name.at)

    return min(names, key=distance, default=None)


def _is_in_card(candidates: Candidates, price: Text, name: Text | None, plans: dict[str, Plan]) -> bool:
    """Return whether a text is in a plan's card, just below its name, or in the table cell for its price."""
    outline = candidates.outline
    if name is None:
        return False
    if outline.cells[price.at] is not outline.cells[name.at]:
        column, row = outline.heads_of(price.at)
        if name.at in outline.spans.get(column, ()):
            label = fold(outline.text_of(row))
            return not label or not listed("price_heads").isdisjoint(
                re.sub(r"month\b", "monthly", label).split()
            )
        return name.at in outline.spans.get(row, ())
    if (head := candidates.grid_head(price.at)) is not None:
        return name.at in outline.spans[head]
    holder = outline.common_holder(price.at, name.at)
    named = {fold(outline.blocks[at].text) for at in outline.spans[holder]} & {
        key for key, plan in plans.items() if plan["kind"] != "extra"
    }
    is_page = holder.tag in ("main", "body") or len(named - {fold(price.text), fold(name.text)}) > 0
    return not is_page or (
        0 <= price.at - name.at < 3 and holder is outline.blocks[name.at].element.getparent()
    )


def _stands_in(candidates: Candidates, price: Text, name: Text | None, plan: Plan) -> bool:
    """Return whether words in a plan's card say that it is free, or that its price is given on request."""
    if plan["kind"] != ("free" if is_free(price.text) else "contact"):
        return False
    phrases = "|".join(PARTS["words"][kind] for kind in ("free", "contact", "contact_button"))
    block = candidates.outline.blocks[price.at]
    is_part = price.text != block.text and block.text.startswith(price.text) and name != price
    is_phrase = fold(price.text).strip(".!") in STAND_INS | set(fold(phrases).split("|"))
    return (is_phrase and not is_part) or (name == price and plan["kind"] == "free")


def fit_names(examples: Sequence[Example]) -> Linear:
    """Fit the model that ranks names, on the differences between each price's true name and the others."""
    rows: list[Features] = []
    pairs, weights = [], []
    sample = random.Random(0).sample
    for candidates, verdicts, _, weight in examples:
        for price, (_, name) in verdicts.items():
            if name is None:
                continue
            others = [other for other in candidates.names_for(price) if fold(other.text) != fold(name.text)]
            others.sort(key=lambda other: abs(other.at - name.at))
            others = others[:RIVAL_NAMES] + sample(others[RIVAL_NAMES:], len(others[RIVAL_NAMES:]) // 3)
            pairs += [(len(rows), len(rows) + 1 + index) for index in range(len(others))]
            weights += [weight] * len(others)
            rows += [
                candidates.name_features(text) | candidates.pair_features(price, text)
                for text in (name, *others)
            ]
    table = Table(rows)
    better, worse = np.array(pairs).T
    signs = np.resize([1, -1], len(pairs))
    differences = sparse.diags(signs, dtype=float) @ (table.matrix[better] - table.matrix[worse])
    estimator = LogisticRegression(C=0.5, fit_intercept=False, solver="newton-cg")
    return table.model(["name"], [estimator.fit(differences, signs, weights)], 2 * STEP)


def fit_prices(examples: Sequence[Example], names: Linear) -> Linear:
    """Fit the model that says whether a candidate is the price of the plan that the name model gives it."""
    rows, labels, weights = [], [], []
    for candidates, verdicts, _, weight in examples:
        links = candidates.links(names)
        for link, features in zip(links, candidates.price_features(links), strict=True):
            verdict, name = verdicts.get(link.price, ("", None))
            label = verdict if name and fold(name.text) == fold(link.name.text) else "no"
            if verdict and label != "extra":
                rows.append(features)
                labels.append(label)
                weights.append(weight * (2 if label == "unclear" else 1))
    table = Table(rows)
    estimator = LogisticRegression(C=2, solver="newton-cg").fit(table.matrix, labels, weights)
    return table.model(estimator.classes_, [estimator], 4 * STEP)


def fit(examples: Sequence[Example]) -> list[Linear]:
    """Fit the models of names and of prices."""
    names = fit_names(examples)
    return [names, fit_prices(examples, names)]


def score(page: LabelledPage, models: Sequence[Linear]) -> Counter[str]:
    """Count a page's plans, those that the models find, and the rows that are no plan's or extra's."""
    offers = [offer for offer in read_page(parse_html(page.html), models).table if offer.written != UNREAD]
    true = {
        (fold(plan["name"]), amount)
        for plan in page.plans
        if plan["kind"] not in ("unclear", "extra")
        for amount in ([None] if plan["kind"] == "contact" else _amounts(plan))
    }
    extras = {amount for plan in page.plans if plan["kind"] == "extra" for amount in plan["amounts"]}
    read = {(fold(offer.plan), offer.amount) for offer in offers}
    return Counter(
        plans=len({name for name, _ in true}),
        found=len({name for name, _ in true & read}),
        other_rows=sum(amount not in extras for _, amount in read - true),
    )


def main() -> None:
    """Fit and save the models, or score each company's pages with models that saw none of them."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", type=Path, metavar="PAGES")
    parser.add_argument(
        "--validate", action="store_true", help="report on companies left out, and save nothing"
    )
    options = parser.parse_args()
    pages = list(labelled_pages(options.pages))
    examples = [example(page, CASE_WEIGHT) for page in pages]
    examples += [example(invented_page(seed), 1) for seed in range(INVENTED)]
    if not options.validate:
        for model, path in zip(fit(examples), (NAME_MODEL, PRICE_MODEL), strict=True):
            save(model, path)
        return
    companies = sorted({page.company for page in pages} - {""})
    totals: Counter[str] = Counter()
    for left_out in (companies[::2], companies[1::2]):
        models = fit([example for example in examples if example.company not in left_out])
        for page in pages:
            totals += score(page, models) if page.company in left_out else Counter()
    print(dict(totals))


if __name__ == "__main__":
    main()
