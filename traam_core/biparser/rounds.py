"""Expectation maximisation: word models propose links, the grammar weighs them, and both are re-estimated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fitting import Monitor, Progress
from traam_core.biparser import chart, hmm
from traam_core.biparser.bitokens import Sentence
from traam_core.biparser.cells import Cells, Side, Words, in_chunks
from traam_core.biparser.config import BiparserConfig
from traam_core.biparser.lexicon import Counts, Lexicon, count_links, length_affinity, length_cells
from traam_core.trees import Link

# Chart items with less than this share of the merit of their span's best are dropped.
_THRESHOLD = 0.01
# A word's rate of pairing with nothing is smoothed towards the corpus's by this many occurrences.
_RATE_SMOOTHING = 3
# Words that seldom pair with anything attract fewer links; otherwise articles capture postpositions.
_FERTILITY_POWER = 0.6
# The two HMMs see the same evidence, so their product understates a link that both find likely.
_AGREEMENT_POWER = 0.75


@dataclass(frozen=True)
class Estimates:
    """All that training learns."""

    words: Lexicon
    stems: Lexicon
    jumps: np.ndarray
    inversion: float  # the inverted rule's share of the two binary rules


def estimate(
    pairs: Sequence[Words], entries: Sequence[Words], config: BiparserConfig, monitor: Monitor
) -> Estimates:
    """`entries` of a word list are counted as linked throughout, and teach nothing about order."""
    cells = Cells([*pairs, *entries], config)
    lengths = length_cells(cells.words, cells.word_pairs)
    posterior = np.zeros(cells.layout.cell[-1], np.float32)
    shapes = np.array([(len(source), len(target)) for source, target in entries], int).reshape(-1, 2)
    posterior[cells.layout.cell[len(pairs)] :] = np.repeat(1 / shapes.max(axis=1), shapes.prod(axis=1))
    jumps, inversion = np.full((2, 3, hmm.JUMPS), 1 / hmm.JUMPS, np.float32), 0.5
    one_way, shared = np.empty((2, 0), np.float32), np.zeros(len(posterior) * config.multiword, np.float32)
    rounds = ["bag"] * config.bag_rounds + ["jump"] * config.jump_rounds + ["grammar"] * config.grammar_rounds
    for done, kind in enumerate(rounds):
        monitor.report(Progress(task="Learning the grammar", done=done, total=len(rounds)))
        words, stems = count_links(cells, posterior)
        evidence = _evidence(cells, words, stems, words.totals(), jumps)
        evidence.pairs[:, 2] = length_affinity(lengths, words.links)[lengths]
        grids = posterior, one_way, shared[:0] if kind == "bag" else shared
        taken, expected = _propose(cells, len(pairs), evidence, kind != "bag", *grids)
        if kind != "bag":
            jumps = jumps * (taken + 1) / (expected + 1)
            jumps = np.maximum(jumps / jumps.sum(axis=-1, keepdims=True), 1e-4).astype(np.float32)
        if kind == "grammar":
            _, (straight, inverted, _) = _parse(cells, len(pairs), inversion, config, posterior)
            inversion = float((inverted + 1) / (straight + inverted + 2))
        if config.multiword:
            posterior += shared
            np.minimum(posterior, 1, out=posterior)
    words, stems = count_links(cells, posterior)
    lexicons = (
        Lexicon.of(cells.words, cells.word_pairs, words),
        Lexicon.of(cells.stems, cells.stem_pairs, stems),
    )
    return Estimates(*lexicons, jumps, inversion)


class Decoded(NamedTuple):
    links: list[Link]  # of the best parse
    posterior: np.ndarray  # (source words, target words)
    sentences: tuple[Sentence, Sentence]


def decode(pairs: Sequence[Words], model: Estimates, config: BiparserConfig) -> Iterator[Decoded]:
    cells = Cells(pairs, config)
    words = model.words.counts_for(cells.words, cells.word_pairs)
    stems = model.stems.counts_for(cells.stems, cells.stem_pairs)
    totals, layout = model.words.counts.totals(), cells.layout
    evidence = _evidence(cells, words, stems, totals, model.jumps)
    if config.version > 1:
        affinity = length_affinity(
            length_cells(model.words.forms, model.words.pairs), model.words.counts.links
        )
        evidence.pairs[:, 2] = affinity[length_cells(cells.words, cells.word_pairs)]
    posterior, one_way = np.zeros(layout.cell[-1], np.float32), np.empty((2, layout.cell[-1]), np.float32)
    _propose(cells, len(pairs), evidence, True, posterior, one_way, posterior[:0])
    if config.version > 1:
        posterior **= _AGREEMENT_POWER
    partners, _ = _parse(cells, len(pairs), model.inversion, config, posterior)
    counts = [words.seen[axis][side.tokens] for axis, side in enumerate(cells.sides)]
    for number, (source, target) in enumerate(pairs):
        rows, columns, grid = (slice(*starts[number : number + 2]) for starts in layout)
        across, down = one_way[:, grid].reshape(2, len(source), -1)
        yield Decoded(
            [(i, j) for i, j in enumerate(partners[rows].tolist()) if j >= 0],
            posterior[grid].reshape(len(source), -1),
            (
                Sentence(source, counts[0][rows].tolist(), float(totals[0]), across),
                Sentence(target, counts[1][columns].tolist(), float(totals[1]), down.T),
            ),
        )


def _propose(
    cells: Cells, count: int, evidence: hmm.Evidence, ordered: bool, *grids: np.ndarray
) -> np.ndarray:
    def work(first: int, last: int) -> np.ndarray:
        return hmm.agree(first, last, cells.layout, evidence, ordered, *grids)

    return np.sum(in_chunks(work, count), axis=0)


def _parse(
    cells: Cells, count: int, inversion: float, config: BiparserConfig, posterior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    layout, commoner = cells.layout, max(inversion, 1 - inversion)
    # A word that pairs with nothing joins by the commoner rule, so a link is charged only the difference.
    rules = chart.Rules((1 - inversion) / commoner, inversion / commoner, config.beam, _THRESHOLD)
    partners = np.empty(layout.source[count], np.int32)

    def work(first: int, last: int) -> np.ndarray:
        hmm.to_link_weights(posterior[layout.cell[first] : layout.cell[last]], config.link_bonus)
        height, width = (
            int(np.diff(side[first : last + 1]).max()) for side in (layout.source, layout.target)
        )
        room = chart.empty_chart(height, width, rules.beam)
        return chart.biparse(first, last, layout, rules, room, posterior, partners).sum(axis=0)

    return partners, np.sum(in_chunks(work, count), axis=0)


def _evidence(
    cells: Cells, words: Counts, stems: Counts, totals: np.ndarray, jumps: np.ndarray
) -> hmm.Evidence:
    pairs = np.ones((len(words.links), 3), np.float32)
    # Words spelt alike count as having been linked up to once more.
    pairs[:, 0] = words.links + cells.similarity
    pairs[:, 1] = stems.links.astype(np.float32)[cells.stem_pair_of]
    source, target = (
        _word_table(side, axis, words, stems, totals[axis], totals[2])
        for axis, side in enumerate(cells.sides)
    )
    return hmm.Evidence(cells.pair_of, pairs, source, target, jumps)


def _word_table(
    side: Side, axis: int, words: Counts, stems: Counts, tokens: float, links: float
) -> np.ndarray:
    """One row for each running word, in the columns of `hmm.Evidence`."""
    seen, linked = words.seen[axis], words.linked[axis]
    usual = np.clip(links / tokens, 0.01, 0.95)
    rate = (np.minimum(linked, seen) + _RATE_SMOOTHING * usual) / (seen + _RATE_SMOOTHING)
    # Before the first round nothing is linked, which says nothing about any one word.
    rate = rate if links else np.full(len(seen), usual)
    columns = [
        linked,
        stems.linked[axis][side.stem_of],
        np.maximum(seen, 1) / tokens,
        np.maximum(stems.seen[axis][side.stem_of], 1) / tokens,
        np.maximum((1 - rate) / (1 - usual), 0.01),
        (rate / usual) ** _FERTILITY_POWER,
    ]
    return np.stack(columns, axis=1).astype(np.float32)[side.tokens]
