"""Expected counts of links between words, and between their stems: the grammar's bitoken rules."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from traam_core.biparser.cells import Cells
from traam_core.biparser.hmm import add_up

# A pair linked less often than this is not worth storing.
_FAINT = 0.01
_LENGTHS = 13
_ARRAYS = ("pairs", "source_seen", "target_seen", "source_linked", "target_linked", "links")


@dataclass(frozen=True)
class Counts:
    """Links over one numbering of both languages' words, or of their stems."""

    seen: tuple[np.ndarray, np.ndarray]  # occurrences of each source form, and of each target form
    linked: tuple[np.ndarray, np.ndarray]
    links: np.ndarray  # (pairs,)

    def totals(self) -> np.ndarray:
        """Each language's running words, then the links."""
        return np.array(
            [self.seen[0].sum(dtype=float), self.seen[1].sum(dtype=float), self.linked[0].sum(dtype=float)]
        )


def count_links(cells: Cells, posterior: np.ndarray) -> tuple[Counts, Counts]:
    """The M step: words' counts, then stems'."""
    links = add_up(cells.pair_of, posterior, cells.word_pairs.shape[1]).astype(np.float32)
    seen = [np.bincount(side.tokens, minlength=len(side.words)).astype(np.float32) for side in cells.sides]
    linked = [add_up(cells.word_pairs[axis], links, len(seen[axis])).astype(np.float32) for axis in (0, 1)]

    def by_stem(counts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        source, target = (
            add_up(s.stem_of, c, len(s.stems)) for s, c in zip(cells.sides, counts, strict=True)
        )
        return source, target

    stem_links = add_up(cells.stem_pair_of, links, cells.stem_pairs.shape[1])
    return Counts((seen[0], seen[1]), (linked[0], linked[1]), links), Counts(
        by_stem(seen), by_stem(linked), stem_links
    )


def length_cells(forms: tuple[list[str], list[str]], pairs: np.ndarray) -> np.ndarray:
    """Each pair's place in the table of `length_affinity`. Numbers and signs count as length 0."""

    def length(form: str) -> int:
        return 0 if form.isascii() and not form.isalpha() else min(len(form), _LENGTHS - 1)

    source, target = (np.array([*map(length, side)], np.uint8) for side in forms)
    return source[pairs[0]] * _LENGTHS + target[pairs[1]]


def length_affinity(cells: np.ndarray, links: np.ndarray) -> np.ndarray:
    """How much more often than by chance words of two lengths are linked. Common pairs count as rare ones."""
    seen = add_up(cells, np.minimum(links, 3), _LENGTHS**2).reshape(_LENGTHS, _LENGTHS)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
    return ((seen + 2) / (expected + 2)).astype(np.float32).ravel()


@dataclass(frozen=True)
class Lexicon:
    """Counts kept by spelling, so that they apply to pairs outside the training corpus."""

    forms: tuple[list[str], list[str]]
    pairs: np.ndarray  # (2, pairs)
    counts: Counts

    @classmethod
    def of(cls, forms: tuple[list[str], list[str]], pairs: np.ndarray, counts: Counts) -> Self:
        kept = counts.links >= _FAINT
        return cls(forms, pairs[:, kept], Counts(counts.seen, counts.linked, counts.links[kept]))

    def arrays(self) -> dict[str, np.ndarray]:
        parts = [self.pairs, *self.counts.seen, *self.counts.linked, self.counts.links]
        return dict(zip(_ARRAYS, map(np.ascontiguousarray, parts), strict=True))

    @classmethod
    def from_arrays(cls, forms: tuple[list[str], list[str]], arrays: dict[str, np.ndarray]) -> Self:
        pairs, source_seen, target_seen, source_linked, target_linked, links = (arrays[n] for n in _ARRAYS)
        return cls(forms, pairs, Counts((source_seen, target_seen), (source_linked, target_linked), links))

    def counts_for(self, forms: tuple[list[str], list[str]], pairs: np.ndarray) -> Counts:
        """The counts under another numbering, with 0 for whatever is new."""
        source, target = (_positions(new, known) for new, known in zip(forms, self.forms, strict=True))

        def pick(counts: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
            return np.append(counts[0], 0)[source], np.append(counts[1], 0)[target]

        stride = len(self.forms[1]) + 1
        keys = np.append(self.pairs[0].astype(np.int64) * stride + self.pairs[1], np.iinfo(np.int64).max)
        order = np.argsort(keys)
        wanted = source[pairs[0]] * stride + target[pairs[1]]
        found = order[np.searchsorted(keys[order], wanted)]
        links = np.where(keys[found] == wanted, np.append(self.counts.links, 0)[found], 0)
        return Counts(pick(self.counts.seen), pick(self.counts.linked), links)


def _positions(forms: list[str], known: list[str]) -> np.ndarray:
    """A new form gets the position just past the known ones."""
    position = {form: number for number, form in enumerate(known)}
    return np.array([position.get(form, len(known)) for form in forms], np.int64)
