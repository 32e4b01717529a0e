"""Faults that would spoil a run or flatter its scores, each with its place in the user's file."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

from bitext.checks.conventions import CONVENTIONS, other_styles, usual_style
from bitext.checks.lengths import length_ratio_outliers, log_lengths, shifted
from bitext.corpus import Dataset
from bitext.errors import InputError
from bitext.readers.contents import LABELS, NOTHING, TEXT, holds, kind_of
from bitext.readers.limits import MAX_TOKENS
from bitext.readers.reading import Reading, Skipped
from bitext.splits import FEWEST_SOURCES, sentence_key
from bitext.tokenisers import Words
from bitext.wording import counted, places, series

_LISTED = 100
_EXAMPLES = 5
_FEW_PAIRS = 200
_REFUSED_SHARE = 0.01  # of a file. Less than this is noise, such as any large corpus has.
_ONE_STYLE = {
    "sources": "A model reads the two as different text. Use one style.",
    "targets": "A model can gain or lose points by typography alone. Use one style.",
}
# UTF-8 that was once read as Windows-1252 (`Ã©`, `â€™`, `Ð°Ð`), or a character that was lost.
_GARBLED = re.compile("Ã[\xa1-\xbc]|â€|[ÐÑ][\x80-\xbf][ÐÑ]|\ufffd")


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: str
    split: str  # of the file that the lines are in
    count: int
    serious: bool  # otherwise only worth knowing
    message: str
    lines: tuple[int, ...] = ()  # the first few
    examples: tuple[tuple[str, str], ...] = ()  # the pairs at the very first of them
    refused: bool = False  # `require_usable` raises it


def findings(dataset: Dataset, readings: dict[str, Reading], published: Container[str] = ()) -> list[Finding]:
    """The serious ones first. The `published` splits are a named data set's, and are used as they are."""
    found = [*_size(dataset), *_overlaps(readings, published)]
    for split, reading in readings.items():
        found += _shifts(split, reading, may_refuse=split not in published)
        for check in (_not_text, _skipped, _misaligned, _too_long, _garbled, _copies, _repeats):
            found += check(split, reading)
    found += _conventions(readings)
    return sorted(found, key=lambda finding: not finding.serious)


def require_usable(found: Iterable[Finding], allow_shifted: bool) -> None:
    for finding in found:
        if finding.refused and finding.kind != "shifted":
            raise InputError(finding.message)
        if finding.refused and not allow_shifted:
            raise InputError(f"{finding.message} If the pairs are right as they are, add --allow-shifted.")


def require_aligned(reading: Reading, allow_shifted: bool) -> None:
    """For pairs that are not split, such as a test set."""
    if not allow_shifted:
        require_usable(shift_findings(reading), allow_shifted)


def shift_findings(reading: Reading) -> list[Finding]:
    return list(_shifts("", reading, may_refuse=True))


def _at(
    kind: str, split: str, reading: Reading, rows: list[int], what: str, advice: str, serious_from: float = 0
) -> Iterator[Finding]:
    """A finding about `rows`, if there are any. It is serious if they are over `serious_from` of the file."""
    if not rows:
        return
    corpus, share = reading.corpus, len(rows) / len(reading.corpus)
    lines = [reading.lines[row] for row in rows]
    percent = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    yield Finding(
        kind=kind,
        split=split,
        count=len(rows),
        serious=share > serious_from,
        message=f"{what}: {counted(len(rows), 'pair')} of {' and '.join(reading.files)} ({percent}), "
        f"at {places(reading.unit, lines, _EXAMPLES)}. {advice}",
        lines=tuple(lines[:_LISTED]),
        examples=tuple((corpus.sources[row], corpus.targets[row]) for row in rows[:_EXAMPLES]),
    )


def _size(dataset: Dataset) -> Iterator[Finding]:
    pairs = len(dataset.train)
    if len(dataset.splits) == 1:
        message = (
            f"With fewer than {FEWEST_SOURCES} different sources none is held out, so there is no dev or "
            "test score. Add pairs, or give dev and test files."
        )
        yield Finding(kind="nothing_held_out", split="train", count=pairs, serious=True, message=message)
    elif pairs < _FEW_PAIRS:
        message = (
            f"With only {counted(pairs, 'training pair')}, expect low scores that vary from seed to seed."
        )
        yield Finding(kind="few_pairs", split="train", count=pairs, serious=False, message=message)


def _overlaps(readings: dict[str, Reading], published: Container[str]) -> Iterator[Finding]:
    """Only for splits that came apart from training: those held out here cannot overlap it."""
    apart = {split: reading for split, reading in readings.items() if split != "train"}
    trained = set(map(sentence_key, readings["train"].corpus.sources)) if apart else set()
    keys = {split: [*map(sentence_key, reading.corpus.sources)] for split, reading in apart.items()}
    none_left = not trained.difference(*(keys[split] for split in apart if split not in published))
    for split, reading in apart.items():
        rows = [row for row, key in enumerate(keys[split]) if key in trained]
        what = f"{split.capitalize()} sources that also occur in training"
        if split in published:
            yield from _at("overlap", split, reading, rows, what, f"They make the {split} scores too high.")
        elif none_left:
            advice = (
                "Without them, no pair is left to train on. Give dev and test files with other sentences, "
                "or give none: they are then held out from the training pairs."
            )
            yield from (
                replace(each, refused=True) for each in _at("overlap", split, reading, rows, what, advice)
            )
        else:
            advice = "The training pairs with these sources are left out."
            yield from _at("overlap", split, reading, rows, what, advice, serious_from=1)


def _not_text(split: str, reading: Reading) -> Iterator[Finding]:
    for side, cells in {"Sources": reading.corpus.sources, "Targets": reading.corpus.targets}.items():
        if (kind := holds(cells)) not in (TEXT, LABELS, NOTHING):
            rows = [row for row, cell in enumerate(cells) if kind_of(cell) == kind]
            advice = (
                "If that is not meant, choose the columns with --source and --target, or remove the markup."
            )
            yield from _at("not_text", split, reading, rows, f"{side} that are {kind}, not sentences", advice)


def _skipped(split: str, reading: Reading) -> Iterator[Finding]:
    harmless = (Skipped.EMPTY, Skipped.ABOVE, Skipped.TAGS)
    lines = [skip.line for skip in reading.skipped if skip.reason not in harmless]
    if len(lines) > len(reading.corpus) / 4:
        message = (
            f"{counted(len(lines), reading.unit)} of {' and '.join(reading.files)} gave no pair, against "
            f"{len(reading.corpus):,} that did. Check the choice of columns and the delimiter."
        )
        listed = tuple(lines[:_LISTED])
        yield Finding(
            kind="skipped", split=split, count=len(lines), serious=True, message=message, lines=listed
        )


def _shifts(split: str, reading: Reading, may_refuse: bool) -> Iterator[Finding]:
    if stretches := shifted(reading.corpus.sources, reading.corpus.targets):
        start, end, shift = stretches[0]
        rows = sorted({row for first, last, _ in stretches for row in range(first, last)})
        advice = (
            f"From about {reading.unit} {reading.lines[start]} to {reading.lines[end - 1]}, a source's "
            f"length matches the target {abs(shift)} {'below' if shift > 0 else 'above'} it, not its own. "
            "Look for a missing or broken line where that begins."
        )
        [finding] = _at("shifted", split, reading, rows, "Sides that seem shifted", advice)
        yield replace(finding, refused=may_refuse and len(rows) > _REFUSED_SHARE * len(reading.corpus))


def _misaligned(split: str, reading: Reading) -> Iterator[Finding]:
    sources, targets = log_lengths(reading.corpus.sources), log_lengths(reading.corpus.targets)
    what, advice = "Lengths that suggest misalignment", "Check that their sides belong together."
    yield from _at(
        "misaligned", split, reading, length_ratio_outliers(sources, targets), what, advice, serious_from=0.01
    )


def _too_long(split: str, reading: Reading) -> Iterator[Finding]:
    # Subwords may cut a word in two or more, so the warning starts at half the limit.
    most, words = MAX_TOKENS // 2, Words(tokenised=False)
    rows = {
        row
        for side in (reading.corpus.sources, reading.corpus.targets)
        for row, sentence in enumerate(side)
        if len(sentence) > most and len(words.split(sentence)) > most
    }
    advice = (
        f"A model trains on and writes at most {MAX_TOKENS:,} tokens a side, and a word may take several: "
        "the rest is cut off. Split them into sentences."
    )
    yield from _at("too_long", split, reading, sorted(rows), f"Over {most} words and marks on a side", advice)


def _garbled(split: str, reading: Reading) -> Iterator[Finding]:
    rows = {
        row
        for side in (reading.corpus.sources, reading.corpus.targets)
        for row, sentence in enumerate(side)
        if not sentence.isascii() and _GARBLED.search(sentence)
    }
    advice = "The text was once saved in the wrong encoding. Export it again from its origin, as UTF-8."
    what = "Garbled letters, such as Ã© for é"
    yield from _at("garbled", split, reading, sorted(rows), what, advice, serious_from=0.01)


def _copies(split: str, reading: Reading) -> Iterator[Finding]:
    rows = [row for row, (source, target) in enumerate(reading.corpus) if source == target]
    what, advice = "Targets that equal their source", "A model learns to copy from these."
    yield from _at("copies", split, reading, rows, what, advice, serious_from=0.2)


def _repeats(split: str, reading: Reading) -> Iterator[Finding]:
    first_target: dict[str, str] = {}
    further_pairs: set[tuple[str, str]] = set()
    repeated, conflicting = [], []
    for row, (source, target) in enumerate(reading.corpus):
        if source not in first_target:
            first_target[source] = target
        elif first_target[source] == target or (source, target) in further_pairs:
            repeated.append(row)
        else:
            further_pairs.add((source, target))
            conflicting.append(row)
    what, advice = "Duplicates of an earlier pair", "They are kept, so they weigh more."
    yield from _at("duplicates", split, reading, repeated, what, advice, serious_from=0.5)
    what, advice = "An earlier source with another target", "They are kept, but one output cannot match both."
    yield from _at("conflicts", split, reading, conflicting, what, advice, serious_from=1)


def _conventions(readings: dict[str, Reading]) -> Iterator[Finding]:
    """Each file against the style that is usual in training, so that dev and test are judged by it too."""
    for side, convention in product(("sources", "targets"), CONVENTIONS):
        if not (usual := usual_style(convention, getattr(readings["train"].corpus, side))):
            continue
        for split, reading in readings.items():
            styles, rows = other_styles(convention, usual, getattr(reading.corpus, side))
            if styles:
                what = f"Mixed {convention} in the {side}. Most in training have {usual}; these have "
                what += series(styles, "or")
                advice = _ONE_STYLE[side]
                yield from _at("conventions", split, reading, rows, what, advice, serious_from=1)
