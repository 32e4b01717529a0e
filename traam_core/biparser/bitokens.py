"""From the chart's links, which pair one word with one, to bitokens with several words on a side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from traam_core.distributional import BREAK, with_breaks
from traam_core.trees import Link, Span

# Shares of the running text: function words have more than the first, content words less than the others.
_FUNCTION_WORD, _CONTENT_WORD, _SURELY_CONTENT = 1 / 500, 1 / 1000, 1 / 2000
# The one-way posterior at which a word joins its neighbour's bitoken. Contractions (of the/della) need less.
_LIKELY, _CONTRACTED = 0.15, 0.03
# A function word that is this sure of a translation keeps out of other bitokens.
_SURE = 0.6
# Joining an article to its noun is a guess. The larger the corpus, the more the HMMs are trusted instead, and
# the rarer the noun must be; past this many running words there is no guessing.
_AMPLE = 500_000


class Sentence(NamedTuple):
    words: list[str]
    counts: list[float]  # of each word in the corpus
    total: float
    choices: np.ndarray  # (words, the other side's words): its HMM's posteriors

    def is_word(self, at: int) -> bool:
        return 0 <= at < len(self.words) and with_breaks(self.words[at]) != (BREAK,)

    def is_function_word(self, at: int) -> bool:
        return self.is_word(at) and self.counts[at] > _FUNCTION_WORD * self.total

    def adjoins(self, at: int, other: int) -> bool:
        """Whether two neighbours are words with no punctuation between them."""
        if min(at, other) < 0 or max(at, other) >= len(self.words):
            return False
        return bool(
            with_breaks(self.words[min(at, other)])[-1] and with_breaks(self.words[max(at, other)])[0]
        )


def grow(links: list[Link], pair: Sequence[Sentence], head_final: Sequence[bool]) -> list[Span]:
    """A bitoken grows on one side only, by words that pair with nothing, so the order stays derivable."""
    links = sorted(links + _gaps(links, pair))
    spans = [[i, i + 1, j, j + 1] for i, j in links]
    for side, sentence in enumerate(pair):
        owner = {link[side]: number for number, link in enumerate(links)}

        def join(at: int, neighbour: int, side: int = side, owner: dict[int, int] = owner) -> None:
            span = spans[owner[neighbour]]
            if span[3 - 2 * side] - span[2 - 2 * side] == 1:
                owner[at] = owner[neighbour]
                span[2 * side : 2 * side + 2] = min(span[2 * side], at), max(span[2 * side + 1], at + 1)

        free = [at for at in range(len(sentence.words)) if at not in owner]
        for step, order in ((-1, free), (1, free[::-1])):
            for at in order:
                if at not in owner and at + step in owner and sentence.adjoins(at, at + step):
                    contracted = sentence.is_function_word(at) and sentence.is_function_word(at + step)
                    partner = links[owner[at + step]][1 - side]
                    if sentence.choices[at, partner] > (_CONTRACTED if contracted else _LIKELY):
                        join(at, at + step)
        partners = {at: links[number][1 - side] for at, number in owner.items()}
        for at in free:
            if at not in owner and (head := _head(at, partners, pair, head_final, side)) is not None:
                join(at, head)
    return [Span(*span) for span in spans]


def _gaps(links: list[Link], pair: Sequence[Sentence]) -> list[Link]:
    """Two unlinked words of one kind, between the same two links, translate each other."""
    source, target = pair
    linked, sources, targets = set(links), {i for i, _ in links}, {j for _, j in links}
    return [
        (i, j)
        for i, j in ((i + 1, j + 1) for i, j in [(-1, -1), *links] if (i + 2, j + 2) in linked)
        if i not in sources
        and j not in targets
        and (source.is_word(i), source.is_function_word(i)) == (target.is_word(j), target.is_function_word(j))
    ]


def _head(
    at: int, partners: dict[int, int], pair: Sequence[Sentence], head_final: Sequence[bool], side: int
) -> int | None:
    """The content word that an article or a preposition goes with, where the other language has none."""
    sentence, other = pair[side], pair[1 - side]
    step = -1 if head_final[side] else 1
    head, beyond = at + step, at + 2 * step
    if not (head in partners and sentence.is_function_word(at) and sentence.adjoins(at, head)):
        return None
    most = min(_CONTENT_WORD * sentence.total, _AMPLE / sentence.total)
    if max(sentence.counts[head], 1) > most or sentence.choices[at].max() > _SURE:
        return None
    # Before two content words in the same order in both languages, the first is likely a modifier.
    two = (
        beyond in partners
        and sentence.is_word(beyond)
        and sentence.counts[beyond] < _SURELY_CONTENT * sentence.total
    )
    if two and (partners[beyond] - partners[head]) * step > 0:
        return None
    counterpart = partners[head] + (1 if head_final[1 - side] else -1)
    return None if other.is_function_word(counterpart) and counterpart not in partners.values() else head
