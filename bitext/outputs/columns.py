"""What each further column is: a description of the test set, or the scores of a system."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

DOCUMENT = "document"
LARGEST = 1e15  # of a number; the sums of squares behind an interval must stay finite

Numbers = list[float | None]
Column = list[str] | Numbers

_DOCUMENT_NAMES = [DOCUMENT, "doc", "documentid", "docid", "documentname", "docname", "articleid", "talkid"]
_GAPS = {"", "none", "na", "n/a", "#n/a", "<na>", "nan", "null", "-"}
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|infinity)", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_CODE = re.compile(r"0\d+|\d{16,}")
_TRUTH = {"true": "1", "false": "0"}
_MOSTLY = 0.9  # of a score's filled cells must be numbers

_WORD = re.compile(r"[^\W\d_]+|\d+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LOWER_IS_BETTER = re.compile(r"mqm|metric ?x|\b(h?ter|wer|cer|errors?|penalty|loss|nll|ppl|perplexity)\b")
_SCORE = re.compile(
    r"comet|bleu|chr ?f|score|mqm|metric ?x|kiwi|quality|rouge|meteor"
    r"|\b(da|esa|qe|h?ter|wer|cer|human|ratings?|judge|acc|accuracy|f 1|exact match|adequacy|fluency)\b"
)
_OUTPUT_WORDS = {"mt", "hyp", "hypothesis", "pred", "prediction", "output", "system", "sys", "translation"}
_WORST_MQM = 25


@dataclass(frozen=True, kw_only=True)
class Ratings:
    """The scores that people or another tool gave to outputs."""

    values: dict[str, Numbers]  # by system; one that was not rated is absent
    lower_is_better: bool = False
    shared: bool = False  # one column for several systems, so it cannot tell them apart


def typed_columns(
    columns: Mapping[str, list[str]], systems: Sequence[str], titles: Mapping[str, str] | None = None
) -> tuple[dict[str, Column], dict[str, Ratings]]:
    """The columns that describe the test set, and the scores by metric. It refuses nothing.

    `titles` gives the column that a system came from, where the user gave the system another name.
    """
    document = _document_column(columns)
    owners = _owners([name for name in columns if name != document], systems, titles or {})
    describing: dict[str, Column] = {}
    own: dict[str, dict[str, Numbers]] = {}
    common: dict[str, Numbers] = {}
    for name, cells in columns.items():
        is_score = name in owners or named_like_score(name)
        if name == document:
            describing[DOCUMENT] = cells
        elif (numbers := numbers_in(cells, is_score)) is None:
            describing[name] = cells
        elif name in owners:
            metric, system = owners[name]
            own.setdefault(name if system in own.get(metric, ()) else metric, {})[system] = numbers
        elif is_score:
            common[name] = numbers
        else:
            describing[name] = numbers
    scores = {metric: _ratings(metric, values) for metric, values in own.items()}
    for name, numbers in common.items():
        ratings = _ratings(name, dict.fromkeys(systems, numbers), shared=len(systems) > 1)
        scores[f"{name} (all)" if name in own else name] = ratings
    return describing, scores


def named_like_score(name: str) -> bool:
    return bool(_SCORE.search(_spaced(name)))


def numbers_in(cells: Sequence[str], is_score: bool = False) -> Numbers | None:
    """None if the column is text. A number beyond `LARGEST` is a gap."""
    if (values := parse_numbers(cells, is_score)) is None:
        return None
    return [value if value is not None and abs(value) <= LARGEST else None for value in values]


def parse_numbers(cells: Sequence[str], is_score: bool) -> Numbers | None:
    """Ratings often cover only some sentences, with a word such as None for the others."""
    texts = {cell: cell.strip().casefold().replace("\N{MINUS SIGN}", "-") for cell in set(cells)}
    texts = {cell: text.removesuffix("%").rstrip() for cell, text in texts.items() if text not in _GAPS}
    if is_score:
        texts = {cell: _TRUTH.get(text, text) for cell, text in texts.items()}
    elif any(map(_CODE.fullmatch, texts.values())):
        return None
    # 1,234 may be a count, unless it is a score or another cell shows that the comma is a decimal mark.
    if is_score or any("," in text and not _GROUPED.fullmatch(text) for text in texts.values()):
        texts = {cell: text.replace(",", ".") for cell, text in texts.items()}
    parsed = {cell: float(text) for cell, text in texts.items() if _NUMBER.fullmatch(text)}
    filled, read = (sum(cell in known for cell in cells) for known in (texts, parsed))
    if not read or read < math.ceil(_MOSTLY * filled if is_score else filled):
        return None
    return [parsed.get(cell) for cell in cells]


def _document_column(columns: Mapping[str, list[str]]) -> str | None:
    plain = {_spaced(name).replace(" ", ""): name for name in columns}
    return DOCUMENT if DOCUMENT in columns else next(filter(None, map(plain.get, _DOCUMENT_NAMES)), None)


def _ratings(metric: str, values: dict[str, Numbers], shared: bool = False) -> Ratings:
    known = [value for numbers in values.values() for value in numbers if value is not None]
    return Ratings(values=values, lower_is_better=_lower_is_better(metric, known or [0]), shared=shared)


def _lower_is_better(metric: str, values: list[float]) -> bool:
    """Penalties are also published negated, and MQM as a share of 1 or 100. Higher is then better."""
    if not _LOWER_IS_BETTER.search(_spaced(metric)) or min(values) < 0:
        return False
    middle = median(values)
    return "mqm" not in metric.casefold() or not (middle > _WORST_MQM or (max(values) <= 1 and middle > 0.5))


def _owners(
    names: list[str], systems: Sequence[str], titles: Mapping[str, str]
) -> dict[str, tuple[str, str]]:
    """The metric and the system of each column that begins or ends with a system's name or label."""
    by_name = {_words(title): system for system, title in titles.items()}
    by_name |= {_words(system): system for system in systems}
    by_label = _labels(by_name)
    owners, labelled = {}, {}
    for name in names:
        metric, _, system = name.partition(":")
        if metric and system in systems:
            owners[name] = metric, system
        elif found := _split(name, by_name):
            owners[name] = found
        elif found := _split(name, by_label):
            labelled[name] = found
    # `level_1` beside `mt_1` is chance, unless the other systems have a `level` too.
    counts = Counter(metric for metric, _ in labelled.values())
    return owners | {
        name: (metric, system)
        for name, (metric, system) in labelled.items()
        if named_like_score(metric) or counts[metric] == len(systems) > 1
    }


def _labels(by_name: dict[tuple[str, ...], str]) -> dict[tuple[str, ...], str]:
    """What tells each system from the others: `a` for `mt_a`."""
    common = set.intersection(*map(set, by_name)) if len(by_name) > 1 else set()
    found = {
        (tuple(word for word in words if word not in left_out), system)
        for words, system in by_name.items()
        for left_out in (_OUTPUT_WORDS, _OUTPUT_WORDS | common)
    }
    counts = Counter(label for label, _ in found)
    return {label: system for label, system in found if counts[label] == 1}


def _split(name: str, systems: dict[tuple[str, ...], str]) -> tuple[str, str] | None:
    """The rest of the name, and the system whose words are its longest end or beginning."""
    text = _CAMEL.sub("\0", name[:200])
    places, words = [*_WORD.finditer(text)], _words(name[:200])
    for size in range(len(words) - 1, 0, -1):
        if system := systems.get(words[-size:]):
            return text[: places[-size - 1].end()].replace("\0", ""), system
        if system := systems.get(words[:size]):
            return text[places[size].start() :].replace("\0", ""), system
    return None


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(_CAMEL.sub(" ", name)))


def _spaced(name: str) -> str:
    return " ".join(_words(name))
