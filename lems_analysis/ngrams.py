"""BLEU and chrF as counts that add up over sentences, in sacreBLEU's layout, for whole corpora at once.

sacreBLEU offers no public way to its counts, and takes one sentence at a time. The tests hold these equal.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain

import numpy as np

BLEU_ORDER, CHRF_ORDER = 4, 6
_BETA = 2
_BLOCK = 500  # sentences: small sorts stay in the processor's cache

Texts = Sequence[str]
References = Sequence[Sequence[str | None]]  # None where a sentence has fewer references than others


@cache
def tokeniser(name: str) -> Callable[[str], str]:
    """sacreBLEU's. It remembers what it has seen, so one serves every system."""
    from sacrebleu.metrics import BLEU

    tokenise = BLEU(tokenize=name).tokenizer
    if name != "13a":
        return tokenise
    # No rule of 13a looks past a space, and none touches a plain word.
    return lambda text: " ".join([word if word.isalpha() else tokenise(word) for word in text.split(" ")])


def bleu_counts(outputs: Texts, references: References, tokenise: Callable[[str], str]) -> np.ndarray:
    """(sentences, 10): the two lengths, then each order's matches, then each order's n-grams."""

    def block(texts: list[list[str]], missing: np.ndarray) -> np.ndarray:
        sentences = [tokenise(text.rstrip()).split() for text in chain(*texts)]
        ids: dict[str, int] = {}
        tokens = np.array([ids.setdefault(token, len(ids)) for token in chain(*sentences)], np.int64)
        lengths = np.reshape(list(map(len, sentences)), (len(texts), -1))
        # The closest reference's length, and the shorter of two that are as close.
        gaps = np.where(missing, np.inf, np.abs(lengths[1:] - lengths[0] + 0.25))
        columns = [lengths[0], np.take_along_axis(lengths[1:], gaps.argmin(axis=0)[None], 0)[0]]
        for sentence, counts in _ngram_counts(tokens, lengths, BLEU_ORDER):
            matches = np.minimum(counts[0], counts[1:].max(axis=0))
            columns.append(np.bincount(sentence, matches, lengths.shape[1]))
        return np.column_stack([*columns, (lengths[0, :, None] - np.arange(BLEU_ORDER)).clip(min=0)])

    return _in_blocks(block, outputs, references, 2 + 2 * BLEU_ORDER)


def chrf_counts(outputs: Texts, references: References) -> np.ndarray:
    """(sentences, 18): for each order, the n-grams of the output, of its best reference, and of both."""

    def block(texts: list[list[str]], missing: np.ndarray) -> np.ndarray:
        sentences = ["".join(text.split()) for text in chain(*texts)]
        characters = np.frombuffer("".join(sentences).encode("utf-32-le", "surrogatepass"), np.uint32)
        lengths = np.reshape(list(map(len, sentences)), (len(texts), -1))
        columns = []
        for order, (sentence, counts) in enumerate(_ngram_counts(characters, lengths, CHRF_ORDER)):
            sizes = (lengths - order).clip(min=0)
            both = [np.bincount(sentence, np.minimum(counts[0], one), lengths.shape[1]) for one in counts[1:]]
            columns += [sizes[0] * (sizes[1:] > 0), sizes[1:], np.array(both)]
        each = np.stack(columns, axis=-1)  # (references, sentences, 18)
        return each[np.where(missing, -1, chrf(each)).argmax(axis=0), np.arange(each.shape[1])]

    return _in_blocks(block, outputs, references, 3 * CHRF_ORDER)


def bleu(totals: np.ndarray) -> np.ndarray:
    """Over the last axis, with sacreBLEU's default smoothing."""
    matches, sizes = totals[..., 2 : 2 + BLEU_ORDER], totals[..., 2 + BLEU_ORDER :]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches <= 0, axis=-1))
    precision = np.exp(np.log(smoothed / sizes.clip(min=1)).mean(axis=-1))
    brevity = np.exp(np.minimum(1 - totals[..., 1] / totals[..., 0].clip(min=1), 0))
    return 100 * precision * brevity * (matches.any(axis=-1) & sizes.all(axis=-1))


def chrf(totals: np.ndarray) -> np.ndarray:
    made, wanted, both = (totals[..., part::3] for part in range(3))
    orders = ((made > 0) & (wanted > 0)).sum(axis=-1).clip(min=1)
    precision, recall = ((both / size.clip(min=1)).sum(axis=-1) / orders for size in (made, wanted))
    return 100 * ((1 + _BETA**2) * precision * recall / np.maximum(_BETA**2 * precision + recall, 1e-300))


def _in_blocks(
    block: Callable[[list[list[str]], np.ndarray], np.ndarray],
    outputs: Texts,
    references: References,
    width: int,
) -> np.ndarray:
    counts = np.empty((len(outputs), width), np.int64)
    for start in range(0, len(outputs), _BLOCK):
        sides = [side[start : start + _BLOCK] for side in (outputs, *references)]
        missing = np.array([[text is None for text in side] for side in sides[1:]])
        counts[start : start + _BLOCK] = block([[text or "" for text in side] for side in sides], missing)
    return counts


def _ngram_counts(tokens: np.ndarray, lengths: np.ndarray, orders: int) -> Iterator[tuple[np.ndarray, ...]]:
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
