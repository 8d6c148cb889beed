"""Takes customers' names and contact details out of loss reasons, which are printed on shared pages."""

import re
from collections import defaultdict
from collections.abc import Sequence

from rivalbrief.domain.figures import Deal
from rivalbrief.text.names import name_key
from rivalbrief.text.words import fold, is_ordinary

_MOST_NAME_WORDS = 8
_FEWEST_FOR_A_LIST = 3  # customers with one reason
_EMAIL = r"[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+"
_PHONE = r"\+\d[\d ()-]{7,}\d|\b0[1-9]\d[\d -]{6,}\d|\(?\b\d{3}\)?[ -]\d{3}-\d{4}\b"
_CONTACT = re.compile(f"{_EMAIL}|{_PHONE}")


def without_customers(deals: Sequence[Deal], every_deal: Sequence[Deal]) -> list[Deal]:
    """Return the deals with no customer of `every_deal`, email address or phone number in their reasons.

    A reason that the deals of several customers give is a choice from a list, and names none of them.
    """
    givers = defaultdict(set)
    for deal in deals:
        givers[deal.reason].add(deal.account or deal.name)
    rivals = {word for cell in {cell for deal in every_deal for cell in deal.rivals} for word in _words(cell)}
    customers = _Customers(every_deal, set(map(fold, rivals)))

    def printed(deal: Deal) -> str:
        reason = _CONTACT.sub("(contact)", deal.reason)
        if len(givers[deal.reason]) == 1:
            reason = _without_own_customer(reason, deal)
        return customers.masked(reason) if len(givers[deal.reason]) < _FEWEST_FOR_A_LIST else reason

    return [deal.model_copy(update={"reason": printed(deal)}) if deal.reason else deal for deal in deals]


class _Customers:
    """The ways in which a reason may name any of our customers: by a whole name, or by its first words."""

    def __init__(self, deals: Sequence[Deal], rival_words: set[str]) -> None:
        self._forms: set[tuple[str, ...]] = set()
        for account, name in {(deal.account, "" if deal.account else deal.name) for deal in deals}:
            words = tuple(map(fold, _words(account or name)[:_MOST_NAME_WORDS]))
            if not words or words[0] in rival_words:
                continue
            # A deal's name may start with a product, as "SSO upsell" does, so one word of it proves nothing.
            shortest = 1 if account or len(words) == 1 else 2
            whole = len(name_key(account or name).split())
            for count in range(shortest, len(words) + 1):
                is_distinctive = len("".join(words[:count])) > 2 and not all(map(is_ordinary, words[:count]))
                if is_distinctive or (count >= max(2, whole) and (account or name.istitle())):
                    self._forms.add(words[:count])

    def masked(self, reason: str) -> str:
        """Return a reason with "a customer" for each customer that it names."""
        found = list(re.finditer(r"\w+", reason))
        words = tuple(fold(word[0]) for word in found)
        pieces, copied, start = [], 0, 0
        while start < len(words):
            ends = range(min(len(words), start + _MOST_NAME_WORDS), start, -1)
            if end := next((end for end in ends if words[start:end] in self._forms), None):
                pieces += [reason[copied : found[start].start()], "a customer"]
                copied = found[end - 1].end()
            start = end or start + 1
        return "".join(pieces) + reason[copied:]


def _without_own_customer(reason: str, deal: Deal) -> str:
    """Return a deal's reason with "the customer" for its account or name, or for the first words of it."""
    rivals = set(fold(" ".join(deal.rivals)).split())
    name = _words(deal.account or deal.name)[:_MOST_NAME_WORDS]
    if not name or fold(name[0]) not in fold(reason):
        return reason
    for count in range(len(name), 0, -1):
        start = " ".join(name[:count])
        is_whole = count == len(name)
        if len(start) > 2 and fold(start) not in rivals and (is_whole or fold(start) != fold(reason)):
            pattern = r"\b" + r"\W+".join(name[:count]) + r"\b"
            reason = re.sub(pattern, "the customer", reason, flags=re.I if is_whole or count > 1 else 0)
    return reason


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)
