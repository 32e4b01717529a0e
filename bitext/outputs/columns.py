"""What each further column is: a description of the test set, or the scores of a system."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

DOCUMENT, SCORE, DESCRIPTION, UNUSED = "document", "score", "description", "unused"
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


@dataclass(frozen=True)
class Role:
    """What a column is taken for."""

    kind: str  # source, reference, system, score, document, description or unused
    metric: str = ""
    system: str = ""  # whose score it is; empty for a score of all systems
    lower_is_better: bool | None = None  # None leaves it to the metric's name and values


def column_roles(
    columns: Mapping[str, list[str]], systems: Sequence[str], titles: Mapping[str, str] | None = None
) -> dict[str, Role]:
    """`titles` gives the column that a system came from, where the user gave the system another name."""
    document = document_column(columns)
    owners = _owners([name for name in columns if name != document], systems, titles or {})
    roles = {}
    for name, cells in columns.items():
        if name == document:
            roles[name] = Role(DOCUMENT)
        elif (name in owners or named_like_score(name)) and _mostly_numbers(cells):
            roles[name] = Role(SCORE, *owners.get(name, (name, "")))
        else:
            roles[name] = Role(DESCRIPTION)
    # `comet` beside `comet_baseline` is the other system's.
    for name, role in roles.items():
        if role.kind == SCORE and not role.system:
            rated = {other.system for other in roles.values() if other.metric == name and other.system}
            if rated and len(unrated := set(systems) - rated) == 1:
                roles[name] = Role(SCORE, name, unrated.pop())
    return roles


def typed_columns(
    columns: Mapping[str, list[str]], systems: Sequence[str], roles: Mapping[str, Role] | None = None
) -> tuple[dict[str, Column], dict[str, Ratings]]:
    """The columns that describe the test set, and the scores by metric. It refuses nothing."""
    roles = roles or column_roles(columns, systems)
    describing: dict[str, Column] = {}
    by_metric: dict[str, dict[str, str]] = {}  # each system's column
    own = {role.metric for role in roles.values() if role.system}
    for name, cells in columns.items():
        role = roles[name]
        if role.kind == DOCUMENT:
            describing[DOCUMENT] = cells
        elif role.kind == DESCRIPTION:
            describing[name] = _description(cells)
        elif role.kind == SCORE and not role.system:
            metric = f"{role.metric} (all)" if role.metric in own else role.metric
            by_metric[name if metric in by_metric else metric] = dict.fromkeys(systems, name)
        elif role.kind == SCORE:
            metric = name if role.system in by_metric.get(role.metric, ()) else role.metric
            by_metric.setdefault(metric, {})[role.system] = name
    scores = {}
    for metric, names in by_metric.items():
        numbers = {name: _finite(numbers_in(columns[name])) for name in set(names.values())}
        lower = roles[next(iter(names.values()))].lower_is_better
        scores[metric] = Ratings(
            values={system: numbers[name] for system, name in names.items()},
            lower_is_better=is_penalty(metric, numbers.values()) if lower is None else lower,
            shared=len(numbers) < len(names),
        )
    return describing, scores


def named_like_score(name: str) -> bool:
    return bool(_SCORE.search(_spaced(name)))


def document_column(names: Collection[str]) -> str | None:
    plain = {"".join(_words(name.rpartition(".")[2])): name for name in names}
    return DOCUMENT if DOCUMENT in names else next(filter(None, map(plain.get, _DOCUMENT_NAMES)), None)


def numbers_in(cells: Sequence[str]) -> Numbers:
    """A score for each cell that holds one. A comma is a decimal mark."""
    numbers = {}
    for cell in set(cells):
        text = cell.strip().casefold().replace("\N{MINUS SIGN}", "-").replace(",", ".")
        text = _TRUTH.get(text, text.removesuffix("%").rstrip())
        numbers[cell] = float(text) if _NUMBER.fullmatch(text) else None
    return [numbers[cell] for cell in cells]


def rows_with_words(cells: Sequence[str]) -> list[int]:
    """Those that are neither a number nor a gap. Ratings often have a word such as None for a gap."""
    rows = (row for row, number in enumerate(numbers_in(cells)) if number is None)
    return [row for row in rows if cells[row].strip().casefold() not in _GAPS]


def only_numbers(cells: Sequence[str]) -> bool:
    """And gaps, but at least one number."""
    return any(number is not None for number in numbers_in(cells)) and not rows_with_words(cells)


def _mostly_numbers(cells: Sequence[str]) -> bool:
    count = len(cells) - numbers_in(cells).count(None)
    return count > 0 and count >= _MOSTLY * (count + len(rows_with_words(cells)))


def _description(cells: list[str]) -> Column:
    """Numbers, unless that would lose something: 007 is a code, and 1,234 may or may not be a count."""
    texts = {cell.strip().casefold() for cell in set(cells)} - _GAPS
    commas = [text for text in texts if "," in text]
    if (
        not texts
        or any(_CODE.fullmatch(text) or text in _TRUTH for text in texts)
        or rows_with_words([*texts])
    ):
        return cells
    return cells if commas and all(map(_GROUPED.fullmatch, commas)) else _finite(numbers_in(cells))


def _finite(numbers: Numbers) -> Numbers:
    return [number if number is not None and abs(number) <= LARGEST else None for number in numbers]


def is_penalty(metric: str, columns: Iterable[Numbers]) -> bool:
    """Penalties are also published negated, and MQM as a share of 1 or 100. Higher is then better."""
    values = [value for numbers in columns for value in numbers if value is not None] or [0]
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
        for left_out in (_OUTPUT_WORDS.intersection(words[:1]), _OUTPUT_WORDS, common, _OUTPUT_WORDS | common)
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
