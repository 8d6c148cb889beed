"""The passages that may answer a question: of each likely article its opening and its best sentences."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from math import log
from pathlib import PurePosixPath

from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Note, Passage
from rivalbrief.domain.scope import Competitor, is_internal
from rivalbrief.models import Embedder
from rivalbrief.questions.parse import ParsedQuestion, framing
from rivalbrief.text.markup import one_line
from rivalbrief.text.sentences import Span, sentence_at, sentence_spans
from rivalbrief.text.words import stems
from rivalbrief.verify.injection import find_instructions

NOTES = "notes"
OPENING = 300  # characters
SENTENCE_LENGTHS = range(15, 700)
MOST_READ = 50_000  # characters of an article in which keywords are looked for
MOST_EMBEDDED = 800  # titles, at about 200 a second
MOST_ARTICLES = 40
MOST_OF_A_RIVAL = 6  # so that the one most written about leaves room for the others
MOST_SENTENCES = 2
MOST_NOTE_SENTENCES = 30
FUSION = 20  # reciprocal rank fusion's constant


@dataclass(frozen=True)
class Text:
    """An article or a note that is about a competitor."""

    competitor: Competitor
    document: Document
    place: str = ""


@dataclass(frozen=True)
class Candidate:
    text: Text
    span: Span
    title: str
    """Empty if it holds instructions."""
    leads: bool = False

    @property
    def quote(self) -> str:
        return self.text.document.content[slice(*self.span)]

    @property
    def is_note(self) -> bool:
        return self.text.document.source == NOTES

    @property
    def context(self) -> str:
        """The quote with what it needs to be understood alone."""
        if self.is_note:
            name = self.text.competitor.name
            return one_line(self.quote if name in self.quote else f"{name}: {self.quote}")
        return one_line(self.quote if self.title in self.quote else f"{self.title}. {self.quote}")

    def passage(self) -> Passage:
        document, (start, end) = self.text.document, self.span
        return Passage(
            competitor=self.text.competitor.name,
            document=document.id,
            url=document.url,
            title=self.title,
            published=document.published,
            place=self.text.place,
            quote=self.quote,
            start=start,
            end=end,
        )


def note_text(competitor: Competitor, note: Note) -> Text:
    document = Document(
        url=note.path,
        title=", ".join(filter(None, [note.path, note.place])),
        text=note.text,
        published=note.written,
        source=NOTES,
        internal=is_internal(PurePosixPath(note.path)),
    )
    return Text(competitor, document, note.place)


def likely_articles(
    question: ParsedQuestion,
    articles: Sequence[Text],
    embedder: Embedder | None,
    admits: Callable[[Text], bool] = bool,
) -> list[Text]:
    """The best by keywords and by meaning. Of very many, those with a keyword and the newest are embedded."""
    keywords = _keyword_scores(question, [each.document.content[:MOST_READ] for each in articles])
    places = sorted(
        range(len(articles)),
        key=lambda at: (keywords[at], articles[at].document.published or date.min),
        reverse=True,
    )[:MOST_EMBEDDED]
    fused = {at: 1 / (FUSION + rank) if keywords[at] else 0.0 for rank, at in enumerate(places)}
    if embedder and len(places) > MOST_ARTICLES:
        meanings = cosines(embedder, question.wording, [articles[at].document.title or "." for at in places])
        for rank, (_, at) in enumerate(sorted(zip(meanings, places, strict=True), reverse=True)):
            fused[at] += 1 / (FUSION + rank)
    most = max(MOST_OF_A_RIVAL, MOST_ARTICLES // max(1, len({each.competitor.name for each in articles})))
    taken: Counter[str] = Counter()
    chosen: list[Text] = []
    for article in (articles[at] for at in sorted(places, key=fused.__getitem__, reverse=True)):
        if len(chosen) == MOST_ARTICLES * (1 if len(question.named) == 1 else 2):
            break
        if taken[article.competitor.name] < most and admits(article):
            taken[article.competitor.name] += 1
            chosen.append(article)
    return chosen


def article_candidates(question: ParsedQuestion, article: Text) -> list[Candidate]:
    """Its opening, and the later sentences that hold most of the question's words."""
    document, asked = article.document, _asked(question)
    title, safe = _safe(document)

    def held(span: Span) -> int:
        return len(asked.intersection(stems(document.content[slice(*span)])))

    sentences = _sentences(document, safe)
    opening = max(
        [*sentences[:1], *[(0, len(title))] * bool(title)], key=lambda span: held(span) > 0, default=None
    )
    later = sorted(filter(held, sentences[1:]), key=held, reverse=True)[:MOST_SENTENCES]
    return [Candidate(article, span, title, leads=span == opening) for span in (opening, *later) if span]


def passage_candidate(article: Text, span: Span, taken: Sequence[Candidate]) -> list[Candidate]:
    """The span, unless it holds instructions or overlaps a candidate."""
    title, safe = _safe(article.document)
    overlaps = any(
        each.text is article and span[0] < each.span[1] and each.span[0] < span[1] for each in taken
    )
    return [Candidate(article, span, title)] if safe(span) and not overlaps and span[0] else []


def note_sentences(notes: Sequence[Text]) -> list[Candidate]:
    return [
        Candidate(note, span, note.document.title)
        for note in notes
        for span in _sentences(note.document, _safe(note.document)[1])
    ]


def note_candidates(
    question: ParsedQuestion, notes: Sequence[Text], embedder: Embedder | None
) -> list[Candidate]:
    every = note_sentences(notes)
    if len(every) <= MOST_NOTE_SENTENCES:
        return every
    scores = _keyword_scores(question, [each.quote for each in every])
    best = sorted(range(len(every)), key=scores.__getitem__, reverse=True)[:MOST_EMBEDDED]
    if embedder:
        meanings = dict(
            zip(best, cosines(embedder, question.wording, [every[at].quote for at in best]), strict=True)
        )
        best.sort(key=lambda at: meanings[at] + scores[at] / (max(scores) or 1), reverse=True)
    return [every[at] for at in best[:MOST_NOTE_SENTENCES]]


def cosines(embedder: Embedder, query: str, texts: Sequence[str]) -> list[float]:
    vectors = embedder.embed([query, *texts])
    return list(map(float, vectors[1:] @ vectors[0]))


def _asked(question: ParsedQuestion) -> frozenset[str]:
    return question.synonyms | set(stems(question.topic)) - framing()


def _keyword_scores(question: ParsedQuestion, texts: Sequence[str]) -> list[float]:
    """The question's words that each text holds, the rarer the weightier, and double near its start."""
    asked = _asked(question)
    # A stem is nearly always the start of its word, and looking for that is a hundred times quicker.
    starts = {stem: stem.removesuffix("i") for stem in asked}
    places = [
        {stem: lower.find(start) for stem, start in starts.items()} for lower in map(str.casefold, texts)
    ]
    rarity = {stem: log(1 + len(texts) / (1 + sum(each[stem] >= 0 for each in places))) for stem in asked}
    return [
        sum(rarity[stem] * (1 + (at < OPENING)) for stem, at in each.items() if at >= 0) for each in places
    ]


def _safe(document: Document) -> tuple[str, Callable[[Span], bool]]:
    """The title, and a test of whether a span is free of instructions aimed at a model."""
    flagged = find_instructions(document.content)
    title = "" if any(start < len(document.title) for start, _ in flagged) else document.title
    return title, lambda span: not any(span[0] < end and start < span[1] for start, end in flagged)


def _sentences(document: Document, safe: Callable[[Span], bool]) -> list[Span]:
    offset, text = len(document.title) + 2, document.text
    spans = (
        (max(start, sentence_at(text, end - 1)[0]) if start < OPENING else start, end)
        for start, end in sentence_spans(text)
    )
    shifted = ((start + offset, end + offset) for start, end in spans if end - start in SENTENCE_LENGTHS)
    return [span for span in shifted if safe(span) and text[span[0] - offset] != "#"]
