"""Finds the companies that a question asks about although they are not on the watchlist."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice

from rivalbrief.classify.features import is_headed_by
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.questions.parse import ParsedQuestion
from rivalbrief.questions.search import LIKELY, QuestionSearch
from rivalbrief.research.services import Services
from rivalbrief.workspace.watchlist import Watchlist

MOST_NAMES = 3  # of one question that are looked for in the archive


def with_unwatched_companies(
    question: ParsedQuestion,
    services: Services,
    watchlist: Watchlist,
    reread: Callable[[Sequence[Competitor]], ParsedQuestion],
) -> ParsedQuestion:
    """Return the question as one about the unwatched companies that it names, if it is best read so.

    A name may as well be a product or a place. So a stored headline must hold it, and the question must
    either ask only for its news, or have an answer for it and none for the watchlist. `reread` parses the
    question again with further companies.
    """
    companies = (Competitor(name=name) for name in _names(question) if not watchlist.close_names(name))
    unwatched = [
        company for company in islice(companies, MOST_NAMES) if _headlines(company, services, question.window)
    ]
    if not unwatched:
        return question
    about_them = reread(unwatched)
    if about_them.kind == "anything":
        return about_them
    if question.named or question.kind in ("deals", "notes"):
        return question
    is_theirs = not _has_answer(question, services) and _has_answer(about_them, services)
    return about_them if is_theirs else question


def private_companies(question: ParsedQuestion, services: Services, watchlist: Watchlist) -> list[Competitor]:
    """Return the question's unwatched companies that no public headline names, but only the team's own.

    Every query holds its company's name, so no outside source may be asked about these.
    """
    return [
        company
        for company in question.named
        if company not in watchlist.competitors
        and not any(document.is_public for document in _headlines(company, services, question.window))
    ]


def unwatched_name_warnings(
    question: ParsedQuestion, watchlist: Watchlist, private: Sequence[Competitor], answered: bool
) -> Iterator[str]:
    """Yield a line for each name that is not on the watchlist, with the likely name or how to research it."""
    for company in question.named:
        if company in private:
            yield (
                f"{company.name} is not on the watchlist, and only the team's own material names it, so the "
                f'web was not searched. To search it: rivalbrief run "{company.name}"'
            )
        elif company not in watchlist.competitors:
            yield f"{company.name} is not on the watchlist, so only its name was searched."
    for name in () if question.named else _names(question):
        if close := watchlist.close_names(name):
            yield f"{name} is not on the watchlist. Did you mean {' or '.join(close)}?"
        elif not answered and question.specifics == question.names:
            yield f'{name} is not on the watchlist. If it is a company, try: rivalbrief run "{name}"'


def _names(question: ParsedQuestion) -> list[str]:
    """Return the names in a question that are no watched company's. Adjacent words make one name."""
    words = (
        word.strip('?!.,:;"“”()').removesuffix("'s").removesuffix("’s") for word in question.topic.split()
    )
    runs = groupby(words, key=question.names.__contains__)
    return list(dict.fromkeys(" ".join(run) for is_name, run in runs if is_name))


def _has_answer(question: ParsedQuestion, services: Services) -> bool:
    """Return whether a stored article or a note is likely to answer the question."""
    search = QuestionSearch(services, question, (), services.budget.for_competitor(""), live=False)
    return any(hit.chance > LIKELY for hit in search.hits(question))


def _headlines(company: Competitor, services: Services, window: Window) -> list[Document]:
    """Return the articles of the archive that have the company in their title."""
    archive = services.sources.archive
    documents = archive.search(company, "", window).documents if archive else ()
    return [document for document in documents if is_headed_by(company, document)]
