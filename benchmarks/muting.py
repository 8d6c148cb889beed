"""Counts what mutes and drops would set aside among the labelled B2B articles, by their labelled weight.

    python -m benchmarks.muting ARTICLES

ARTICLES is a folder that holds the labelled articles. Each is weighed and typed by models of its words alone,
fitted without its company. Counts are of noise, then of weights 1, 2 and 3.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterable
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.fit.articles import fit_relevance, fit_type, probability_of, tables
from benchmarks.fit.data import labelled
from rivalbrief.classify.features import article_features, is_own, mentions_in
from rivalbrief.domain.news import Event
from rivalbrief.domain.state import Correction
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.stories.lessons import judge_moves
from rivalbrief.text.sentences import headline_of
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import Settings

MUTES = {
    "kinds": "SDK releases, webinars, awards, certifications, office openings, integrations, release notes, "
    "patch releases, customer stories, conferences, status updates, beta features",
    "topics": "AI agents, MCP, crypto, security, batteries, open source",
    "types": "product, partnerships, customers, leadership, funding, acquisitions, pricing, incidents",
}
READ = 0.55  # the probability of a development from which an article counts as a move
FOLDS, TEAMS, DROPS = 5, 5, 60


def held_out_moves(folder: Path) -> dict[Event, int]:
    """Return the move that each labelled article would make, with its labelled weight, or 0 for noise."""
    cases = (pair for name in ("b2b", "invented", "invented_b2b") for pair in labelled(folder, name))
    pairs = [pair for pair in cases if is_own(*pair[:2]) or mentions_in(*pair[:2])]
    events = [pair for pair in pairs if pair.label["relation"] == "event"]
    relevance, typing = tables(pairs)
    answers = relevance.held_out(partial(fit_relevance, pairs), [pair.group for pair in pairs])
    moves = {}
    for fold in range(FOLDS):
        tested = set(sorted({pair.group for pair in pairs if "url" in pair.label})[fold::FOLDS])
        model = fit_type(events, typing, ~np.isin([pair.group for pair in events], list(tested)))
        for pair, answer in zip(pairs, answers, strict=True):
            if pair.group in tested and (sure := probability_of(pair, answer)) >= READ:
                scores = model.scores(article_features(*pair[:2]).words)
                weight, _ = min(3, max(1, scores.pop("weight"))), scores.pop("trouble")
                move = Event(
                    id=f"{pair.group} {pair.document.url}",
                    competitor=pair.group,
                    type=max(scores, key=scores.__getitem__),
                    stage="announced",
                    date=date.min,
                    headline=headline_of(pair.document.title),
                    evidence=(),
                    weight=1 + (weight - 1) * sure,
                )
                moves[move] = pair.label.get("weight", 1) if pair.label["relation"] == "event" else 0
    return moves


def drop(move: Event) -> Correction:
    return Correction(
        brief=date.min, action="drop", **move.model_dump(include={"id", "competitor", "headline"})
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    moves = held_out_moves(parser.parse_args().articles)
    weights = {move.id: weight for move, weight in moves.items()}
    judge = partial(judge_moves, list(moves), embedder=load_embedder(Workspace(Path(), Settings())))

    def counted(ids: Iterable[str]) -> list[int]:
        counts = Counter(map(weights.__getitem__, ids))
        return [counts[weight] for weight in range(4)]

    light = [move for move, weight in moves.items() if weight <= 1]
    trials = {f"muted {name}": [judge(mute=phrases.split(", "))] for name, phrases in MUTES.items()}
    trials[f"{TEAMS} teams' {DROPS} drops of light moves"] = [
        judge(corrections=list(map(drop, random.Random(team).sample(light, DROPS)))) for team in range(TEAMS)
    ]
    print("moves", counted(weights))
    for name, runs in trials.items():
        for effect in ("set aside", "lower"):
            ids = (move for run in runs for move, verdict in run.items() if verdict.effect == effect)
            print(f"{name}, {effect}:", counted(ids))


if __name__ == "__main__":
    main()
