"""The size, lengths and vocabulary of each split."""

from dataclasses import dataclass

import numpy as np

from bitext.corpus import Dataset
from bitext.tokenisers import SPACE, UNSPACED_SCRIPT, Words

_BLOCK = 100_000
_SAMPLE = 1_000


@dataclass(frozen=True, kw_only=True)
class SideSummary:
    unit: str  # "words", or "characters" in a script that is written without spaces
    mean: float
    median: float
    longest: int
    vocabulary: int  # different units, with punctuation set apart from words
    unseen: float | None  # the percentage of running units that training never shows; None for training


@dataclass(frozen=True, kw_only=True)
class SplitSummary:
    pairs: int
    source: SideSummary
    target: SideSummary


def summarise(dataset: Dataset) -> dict[str, SplitSummary]:
    splits = dataset.splits
    sources = _summarise_side({split: corpus.sources for split, corpus in splits.items()})
    targets = _summarise_side({split: corpus.targets for split, corpus in splits.items()})
    return {
        split: SplitSummary(pairs=len(corpus), source=sources[split], target=targets[split])
        for split, corpus in splits.items()
    }


def _summarise_side(splits: dict[str, list[str]]) -> dict[str, SideSummary]:
    train = splits["train"]
    sample = "".join(train[:: max(1, len(train) // _SAMPLE)])
    unspaced = len(UNSPACED_SCRIPT.findall(sample)) > len(sample) / 4
    counts = {split: _count(sentences, unspaced) for split, sentences in splits.items()}
    _, known = counts["train"]
    summaries = {}
    for split, (lengths, vocabulary) in counts.items():
        units = [] if split == "train" else _units(" ".join(splits[split]), unspaced)
        summaries[split] = SideSummary(
            unit="characters" if unspaced else "words",
            mean=round(float(lengths.mean()), 2),
            median=float(np.median(lengths)),
            longest=int(lengths.max()),
            vocabulary=len(vocabulary),
            unseen=round(100 * sum(unit not in known for unit in units) / len(units), 2) if units else None,
        )
    return summaries


def _count(sentences: list[str], unspaced: bool) -> tuple[np.ndarray, set[str]]:
    """Each sentence's length, and the vocabulary."""
    if unspaced:
        texts = ["".join(sentence.split()) for sentence in sentences]
        return np.fromiter(map(len, texts), np.int64), set().union(*texts)
    import pyarrow as pa
    import pyarrow.compute as pc

    lengths, chunks = [], set()
    for start in range(0, len(sentences), _BLOCK):
        split = pc.utf8_split_whitespace(pa.array(sentences[start : start + _BLOCK], pa.large_string()))
        lengths.append(np.diff(split.offsets))
        chunks.update(split.flatten().unique().to_pylist())
    # Tokenising each different chunk once is far quicker than tokenising each sentence.
    plain = set(filter(str.isalpha, chunks))
    return np.concatenate(lengths), plain.union(_units(" ".join(chunks - plain), unspaced))


def _units(text: str, unspaced: bool) -> list[str]:
    if unspaced:
        return list("".join(text.split()))
    return [token.removeprefix(SPACE) for token in Words(tokenised=False).split(text)]


def summary_rows(splits: dict[str, SplitSummary]) -> list[list[str]]:
    """A table for people: a label, then a cell for each split."""
    rows = [["Pairs", *(f"{split.pairs:,}" for split in splits.values())]]
    for name in ("Source", "Target"):
        sides: list[SideSummary] = [getattr(split, name.lower()) for split in splits.values()]
        unit = sides[0].unit
        rows += [
            [f"{name} {unit}, median", *(f"{side.median:g}" for side in sides)],
            [f"{name} {unit}, longest", *(f"{side.longest:,}" for side in sides)],
            [f"{name} vocabulary", *(f"{side.vocabulary:,}" for side in sides)],
            [
                f"{name} {unit} not in training",
                *("" if s.unseen is None else f"{s.unseen:.1f}%" for s in sides),
            ],
        ]
    return rows
