"""Fixed samples, and seeded dev and test splits that keep equal sources on one side."""

import random
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from bitext.corpus import Corpus

SEED = 0  # not the model's: every run on a corpus is scored on the same sentences
HELD_OUT_SHARE = 0.1
HELD_OUT_MOST = 1000
FEWEST_SOURCES = 5


def sentence_key(sentence: str) -> str:
    """Equal for sentences that differ only in letter case or spacing."""
    return "".join(sentence.casefold().split())


def hold_out(corpus: Corpus, names: Sequence[str]) -> dict[str, Corpus]:
    """Divide `corpus` into "train" and the named splits."""
    keys = [sentence_key(source) for source in corpus.sources]
    sizes = Counter(keys)
    wanted = min(HELD_OUT_MOST, max(1, round(HELD_OUT_SHARE * len(corpus))))
    # Drawing by hash makes the split independent of the rows' order and of Python's version.
    candidates = sorted(sizes, key=_draw)
    split_of: dict[str, str] = {}
    if len(candidates) >= FEWEST_SOURCES:
        for name in reversed(names):
            free = [key for key in candidates if key not in split_of]
            if len(free) > 1:  # the last source is training's
                split_of |= dict.fromkeys(_fill(free, sizes, wanted), name)
    rows: dict[str, list[int]] = {name: [] for name in ("train", *names)}
    for row, key in enumerate(keys):
        rows[split_of.get(key, "train")].append(row)
    return {name: corpus.take(members) for name, members in rows.items()}


def sample(corpus: Corpus, size: int) -> Corpus:
    """A seeded sample, in the corpus's order."""
    if size >= len(corpus):
        return corpus
    return corpus.take(sorted(random.Random(SEED).sample(range(len(corpus)), size)))


def evenly(sentences: list[str], limit: int) -> list[str]:
    """At most `limit` sentences, spread over the whole list."""
    return sentences[:: -(-len(sentences) // limit) or 1]


def sample_rows(count: int, limit: int) -> np.ndarray:
    """All rows, or a fixed sample of `limit`, in order."""
    if count <= limit:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, limit, replace=False))


def _draw(key: str) -> bytes:
    return blake2b(key.encode(), digest_size=8, salt=bytes([SEED])).digest()


def _fill(keys: list[str], sizes: Counter[str], room: int) -> list[str]:
    """The first sources whose pairs fit in `room`; the rarest source if none does."""
    chosen = []
    for key in keys:
        if sizes[key] <= room:
            chosen.append(key)
            room -= sizes[key]
        if not room:
            break
    return chosen or [min(keys, key=sizes.__getitem__)]
