"""Parallel Universal Dependencies as sentence pairs, with the phrases that their dependency trees imply."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bitext.corpus import Corpus

FILES = ("pud/en_pud-ud-test.conllu", "pud/fr_pud-ud-test.conllu")
PHRASE_COLUMNS = ("source phrases", "target phrases")
Phrases = dict[tuple[int, int], str]


class Word(NamedTuple):
    form: str
    tag: str
    head: int  # -1 for the root
    relation: str


def read_conllu(text: str) -> list[list[Word]]:
    """Syntactic words: `du` is `de le`. A number loses its inner spaces, so that it stays one word."""
    blocks = ([line.split("\t") for line in block.split("\n")] for block in text.strip().split("\n\n"))
    return [
        [
            Word("".join(row[1].split()), row[3], int(row[6]) - 1, row[7].partition(":")[0])
            for row in rows
            if row[0].isdigit()
        ]
        for rows in blocks
    ]


def phrases(sentence: list[Word]) -> Phrases:
    """The category of each word that, with all its dependants, is an unbroken span of two words or more.

    Punctuation at the edges is left out, and so is the whole sentence.
    """
    below, relations = defaultdict(list), defaultdict(set)
    for at, word in enumerate(sentence):
        relations[word.head].add(word.relation)
        above = at
        while above >= 0:
            below[above].append(at)
            above = sentence[above].head
    found = {}
    for head, word in enumerate(sentence):
        worded = [at for at in below[head] if sentence[at].tag != "PUNCT"]
        if word.head >= 0 and len(worded) > 1 and set(range(worded[0], worded[-1])) <= set(below[head]):
            clause = word.tag == "VERB" or "cop" in relations[head]
            other = "prepositional" if "case" in relations[head] else "nominal"
            found[worded[0], worded[-1] + 1] = "clause" if clause else other
    return found


def read_phrases(cell: str) -> Phrases:
    return {(int(a), int(b)): name.strip() for name, a, b in re.findall(r"([^:;]+):(\d+)-(\d+)", cell)}


def corpus_of(paths: Sequence[Path]) -> Corpus:
    """In lower case. A cell of `PHRASE_COLUMNS` is like `nominal:0-2;clause:3-9`, with half-open spans."""
    sides = [read_conllu(path.read_text(encoding="utf-8")) for path in paths]
    sources, targets = ([" ".join(word.form for word in words).lower() for words in side] for side in sides)
    cells = (
        [";".join(f"{name}:{start}-{end}" for (start, end), name in phrases(words).items()) for words in side]
        for side in sides
    )
    return Corpus(sources, targets, dict(zip(PHRASE_COLUMNS, cells, strict=True)))
