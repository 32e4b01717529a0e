"""What a column holds, where its name does not say."""

import re
from collections import Counter

from bitext.readers.names import LANGUAGE_OF

TEXT, NOTHING, LABELS = "text", "nothing", "labels"
NUMBERS, ADDRESSES, MARKUP, JSON, IDS = "numbers", "addresses", "markup", "JSON", "ids"
_SAMPLE = 200
_MOST_LABELS = 30
_KINDS = {
    NUMBERS: re.compile(r"[-+]?[.,]?\d[\d.,:/\s%'-]*+(?:[eE][-+]?\d+)?"),
    ADDRESSES: re.compile(
        r"(?:(?:[a-z]++://|www\.)\S++ ?)++|[\w-]++(?:\.[\w-]++)++/\S*|[\w.+-]++@[\w-]++\.[\w.]+"
    ),
    JSON: re.compile(r"""\{\s*["'].*\}|\[\s*(?:["'{\[]|-?[\d.]++\s*[,\]]).*(?<=\])|\[\]|\{\}""", re.DOTALL),
    IDS: re.compile(r"(?=[^\d_]*+[\d_])[\w.:/#@|=+-]++(?<!\.)", re.ASCII),
}
_TAG = re.compile(r"</?[A-Za-z?!][^<>]*+>")
_LABEL = re.compile(r"[\w.:/+ -]{1,30}(?<![.:])", re.ASCII)


def kind_of(cell: str) -> str:
    for kind, pattern in _KINDS.items():
        if pattern.fullmatch(cell):
            return kind
    if "<" in cell and (tags := _TAG.findall(cell)):
        wrapped = len(tags) > 1 and cell.startswith(tags[0]) and cell.endswith(tags[-1])
        if wrapped or 2 * sum(map(len, tags)) > len(cell):
            return MARKUP
    return TEXT


def sample_of(cells: list[str]) -> list[str]:
    """Filled cells from all over a column, since a file may be sorted."""
    step = max(1, len(cells) // _SAMPLE) | 1  # odd, in case rows alternate
    return [*filter(None, map(str.strip, cells[::step]))]


def holds(cells: list[str]) -> str:
    """The kind of most of a column's cells. Labels are a few short names that keep coming back."""
    if not (sample := sample_of(cells)):
        return NOTHING
    kinds = Counter(map(kind_of, sample))
    if 2 * kinds.pop(TEXT, 0) < len(sample):
        return max(kinds, key=kinds.__getitem__)
    different = set(sample)
    if all(len(cell) in (2, 3) and cell in LANGUAGE_OF for cell in different):
        return LABELS
    few = len(different) <= min(len(sample) / 2, _MOST_LABELS)
    return (
        LABELS if few and all(_LABEL.fullmatch(cell) and cell.count(" ") < 2 for cell in different) else TEXT
    )
