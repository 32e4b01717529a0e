"""Questions and commands about US geography, with logical forms that run against facts of our own."""

import random
import re
from collections.abc import Iterator

from bitext.corpus import Corpus, Dataset
from bitext.generated.geography.atlas import Atlas
from bitext.generated.geography.grammar import Example, Grammar

__all__ = ["demo_geography"]

_SEED = 0
_TRAINING_PAIRS = 1_600
# How many of each kind dev holds, and test again.
_HELD_OUT = {"familiar": 60, "new phrasing": 70, "new combination": 70}
_MOST_WORDS = 20
_FEWEST_COMBINED = 8  # predicates in a new combination; a shorter one is hardly new
_MOODS = {"?": "question", ".": "command"}
_ENTITY = re.compile(r"id \( [^)]*\)")


def demo_geography() -> Dataset:
    """The same pairs on every call. No sentence occurs twice, within a split or across them.

    The column `novelty` says how a dev or test pair differs from training: by a phrasing that training
    never uses, by a combination of predicates that it never shows, or only by names and familiar wording.
    """
    atlas = Atlas()
    examples = _distinct(Grammar(atlas.names(), _SEED))
    usable = (example for example in examples if not example.held_out)
    train = [(next(usable), "training") for _ in range(_TRAINING_PAIRS)]
    shapes = {_shape(example) for example, _ in train}
    dev, test = (_corpus(_held_out(examples, shapes)) for _ in range(2))
    return Dataset(name="demo-geography", train=_corpus(train), dev=dev, test=test, facts=atlas.fact_file())


def _distinct(grammar: Grammar) -> Iterator[Example]:
    seen: set[str] = set()
    while True:
        example = grammar.draw()
        words = example.sentence.rstrip(" ?.")
        if len(words.split()) <= _MOST_WORDS and words not in seen:
            seen.add(words)
            yield example


def _shape(example: Example) -> str:
    return _ENTITY.sub("id", example.form)


def _predicates(example: Example) -> int:
    return len(re.findall(r"_(?!answer)\w+ \(", _shape(example)))


def _held_out(examples: Iterator[Example], trained_shapes: set[str]) -> list[tuple[Example, str]]:
    wanted = dict(_HELD_OUT)
    rows = []
    while any(wanted.values()):
        example = next(examples)
        known_shape = _shape(example) in trained_shapes
        novelty = "new phrasing" if example.held_out else "familiar" if known_shape else "new combination"
        # One novelty at a time, so that a failure has one cause.
        usable = known_shape or (not example.held_out and _predicates(example) >= _FEWEST_COMBINED)
        if usable and wanted[novelty]:
            wanted[novelty] -= 1
            rows.append((example, novelty))
    random.Random(_SEED).shuffle(rows)
    return rows


def _corpus(rows: list[tuple[Example, str]]) -> Corpus:
    examples = [example for example, _ in rows]
    columns = {
        "mood": [_MOODS.get(example.sentence.split()[-1], "keywords") for example in examples],
        "topic": [example.topic for example in examples],
        "novelty": [novelty for _, novelty in rows],
    }
    return Corpus([example.sentence for example in examples], [example.form for example in examples], columns)
