"""Tells a company from an ordinary word, or from another bearer of its name."""

import re
from collections.abc import Sequence

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.search.identity.mentions import Mention
from rivalbrief.search.identity.roles import acts, is_topic
from rivalbrief.search.identity.subject import is_snippet
from rivalbrief.search.identity.topics import Misfit, misfit
from rivalbrief.text.names import LEGAL_SUFFIX
from rivalbrief.text.words import any_of, base_forms, content_words, word_list

# How far the context may lean to a foreign topic, by how easily the name is shared. See `Misfit`.
DOUBTFUL, ORDINARY, COINED = 0.0, 1.5, 2.7
PASSAGE = 500  # characters
SYMBOL = re.compile(r"(?:<|:\s?)([A-Z]{1,5})(?:\.[A-Z]+)?[>)]")
IF_OURS = "if that is the company, add it to aliases"


def is_vouched_for(competitor: Competitor, document: Document, mentions: Sequence[Mention]) -> bool:
    """Whether the company's own domain or ticker stands in the article."""
    if competitor.domain:
        domain = rf"(?<![\w-]){re.escape(competitor.domain)}(?![\w-]|\.\w)"
        if re.search(domain, f"{document.url.split('?')[0]} {document.content}", re.IGNORECASE):
            return True
    if not competitor.ticker:
        return False
    ticker = rf"[(<:$\[]\s?{re.escape(competitor.ticker.upper())}(?:\.[A-Z]+)?[)>,;\]]"
    return any(re.search(ticker, document.content[each.start : each.end]) for each in mentions)


def namesake(
    competitor: Competitor,
    document: Document,
    mentions: Sequence[Mention],
    telling: Sequence[Mention],
    embedder: Embedder | None,
) -> str | None:
    """Why these mentions are of something else, or None."""
    name, snippet = telling[0].spelling.text, is_snippet(document)
    if any(_is_distinctive(each) for each in mentions if each.spelling.listed and each.role != "compound"):
        return None
    if symbol := _other_ticker(competitor, document, mentions):
        return f"gives {name} the ticker {symbol}; if that is the company, correct the row's ticker"
    noun = _used_as_noun(name, document.text)
    ordinary = noun or telling[0].spelling.common
    description, passage = competitor.description, _passage(mentions)
    fit = misfit(embedder, description, passage) if embedder and description else None
    suits = (
        fit.over_description <= DOUBTFUL if fit else bool(content_words(description) & content_words(passage))
    )

    longer = next((each for each in mentions if _is_extended(each, competitor)), None)
    shortened = not any(each.spelling.listed for each in mentions)
    if longer and (shortened or (not suits and (ordinary or _leans(fit, ORDINARY)))):
        return f'is about "{longer.written}"; {IF_OURS}'
    title_decides = snippet and (not noun or _is_business(telling[0]))
    if (
        ordinary
        and not _used_as_name(mentions, telling, title_decides)
        and not (suits and _opens(telling[0]))
    ):
        return f'uses "{name}" as an ordinary word or in another name; if that is wrong, add an alias'
    if not embedder or not fit or suits:
        return None
    label = _label(mentions)
    if label and _leans(misfit(embedder, description, label), ORDINARY if ordinary else COINED):
        return f'calls {name} "{label}", which does not fit the description "{description}"'
    if _strays(fit, ordinary, snippet) and (ordinary or not _is_business(telling[0])):
        return f'reads as a text on {fit.topic}, which does not fit the description "{description}"'
    return None


def _strays(fit: Misfit, ordinary: bool, snippet: bool) -> bool:
    """Companies do enter other trades, and a snippet says little, so these need more to count."""
    if fit.commercial and not ordinary:
        return False
    limit = COINED if not ordinary or (snippet and fit.commercial) else ORDINARY
    return fit.over_description > limit and fit.over_business > (0 if snippet else -1)


def _is_distinctive(mention: Mention) -> bool:
    """Several words, or one that nobody else would coin, such as "Cust2Mate"."""
    name = mention.spelling.text
    words = name.split()
    if len(words) == 1:
        return bool(re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|\d|\.\w", name))
    return not mention.context.headline or acts(mention.context.after) or not mention.spelling.common


def _other_ticker(competitor: Competitor, document: Document, mentions: Sequence[Mention]) -> str | None:
    """The symbol that follows a shortened name, where the row has another."""
    if not competitor.ticker or any(each.spelling.listed for each in mentions):
        return None
    found = (SYMBOL.search(document.content, each.start, each.end) for each in mentions)
    return next((each[1] for each in found if each), None)


def _used_as_noun(name: str, text: str) -> bool:
    """As in "a kestrel", which shows a name to be a word whatever the dictionary holds."""
    return bool(re.search(rf"\b(?:[Aa]n?|[Tt]he|[Ii]ts)\s+{re.escape(name.lower())}s?\b(?![.-]\w)", text))


def _is_business(mention: Mention) -> bool:
    """Whether what follows the name is what companies announce or deal in."""
    words = {*base_forms(mention.context.after)[:5]}
    return bool(words & (word_list("announcing") | word_list("deal_words") | word_list("affairs")))


def _is_extended(mention: Mention, competitor: Competitor) -> bool:
    """Whether the name goes on with a trade that the row does not know, as in "Relay Therapeutics"."""
    known = base_forms(" ".join([competitor.name, *competitor.aliases, competitor.description]))
    trades = {word for word in mention.extension.casefold().split() if word not in word_list("corporate")}
    formal = not mention.context.headline or acts(mention.context.after)
    return formal and mention.place != "boilerplate" and bool({*base_forms(" ".join(trades))} - {*known})


def _used_as_name(mentions: Sequence[Mention], telling: Sequence[Mention], title_decides: bool) -> bool:
    """An ordinary word is a company where it acts like one, in the text as well as in a headline."""

    def company(mention: Mention) -> bool:
        before, after, headline = mention.context
        if mention.role == "compound" or re.search(rf"{any_of('articles')}\s+$", before):
            return False
        joined = re.match(r"\s+(?:and|&)\s+[A-Z]|,\s", after)
        capitalised = not headline and before and not re.match(r"[\s-]*[A-Z\d]", after)
        introduced = re.search(rf"{any_of('company_nouns')} $", before)
        return bool(
            introduced or acts(after) or is_topic(after) or joined or capitalised or mention.role == "party"
        )

    in_text = title_decides or any(company(each) for each in mentions if not each.context.headline)
    return in_text and any(map(company, telling))


def _opens(mention: Mention) -> bool:
    """Whether the name opens a sentence with one of its products: "Relay Checkout adds refunds"."""
    before, after, _ = mention.context
    words = after.split()[:4]
    return not before and any(
        acts(" ".join(words[count:])) and not any(map(str.islower, words[:count])) for count in (1, 2, 3)
    )


def _label(mentions: Sequence[Mention]) -> str:
    """How the article introduces the company: "payments startup Relay", "Relay, a maker of drones,"."""
    for mention in mentions[:4]:
        before, after, _ = mention.context
        if apposition := re.match(rf"(?i:{LEGAL_SUFFIX})?, (?:an?|the) ([^,.;]{{12,120}})", after):
            return apposition[1]
        if epithet := re.search(rf"(?:^|[,:] )((?:[\w-]+ ){{1,4}}{any_of('company_nouns')}) $", before):
            return epithet[1]
    return ""


def _passage(mentions: Sequence[Mention]) -> str:
    """The first sentences that hold the name, without it: the name itself would suggest a topic."""
    sentences = {
        each.sentence: f"{each.context.before}{each.extension}{each.context.after}" for each in mentions[:6]
    }
    return " ".join(sentences.values())[:PASSAGE]


def _leans(fit: Misfit | None, limit: float) -> bool:
    return fit is not None and fit.over_description > limit
