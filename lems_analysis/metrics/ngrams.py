"""Counting n-grams for whole corpora at once, as BLEU and chrF need them.

sacreBLEU offers no public way to its counts, and takes one sentence at a time. The tests hold ours equal.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lems_analysis.metrics.metric import References

_BLOCK = 200_000  # characters: small sorts stay in the processor's cache, and memory stays bounded


def in_blocks(
    count: Callable[[list[list[str]], np.ndarray], np.ndarray],
    outputs: Sequence[str],
    references: References,
    width: int,
) -> np.ndarray:
    """`count` is given a block's texts, outputs first, and its gaps as (references, sentences)."""
    sizes = sum(np.fromiter((len(text or "") + 1 for text in side), int) for side in (outputs, *references))
    blocks = np.cumsum(sizes) // _BLOCK
    counts = np.empty((len(outputs), width), np.int64)
    for start, size in zip(*np.unique(blocks, return_index=True, return_counts=True)[1:], strict=True):
        sides = [side[start : start + size] for side in (outputs, *references)]
        gaps = np.array([[text is None for text in side] for side in sides[1:]])
        counts[start : start + size] = count([[text or "" for text in side] for side in sides], gaps)
    return counts


def ngram_counts(tokens: np.ndarray, lengths: np.ndarray, orders: int) -> Iterator[tuple[np.ndarray, ...]]:
    """For each order: each distinct n-gram's sentence, and its counts as (sides, n-grams).

    `tokens` runs through the texts whose `lengths` are (sides, sentences).
    """
    side, sentence = np.divmod(np.repeat(np.arange(lengths.size), lengths.ravel()), lengths.shape[1])
    ends = np.repeat(lengths.cumsum(), lengths.ravel())
    starts, prefixes, base = np.arange(len(tokens)), sentence, int(tokens.max(initial=0)) + 1
    for order in range(orders):
        whole = starts + order < ends[starts]
        starts = starts[whole]
        distinct, prefixes = np.unique(prefixes[whole] * base + tokens[starts + order], return_inverse=True)
        owners = np.empty(len(distinct), np.int64)
        owners[prefixes] = sentence[starts]
        counts = np.bincount(side[starts] * len(distinct) + prefixes, minlength=len(lengths) * len(distinct))
        yield owners, counts.reshape(len(lengths), -1)


def stand_in_references(references: References) -> list:
    """A signature counts the references, so sacreBLEU is shown one sentence with each count."""
    counts = {sum(text is not None for text in texts) for texts in zip(*references, strict=True)} - {0} or {1}
    return [["x" if nth < count else None for count in counts] for nth in range(max(counts))]
