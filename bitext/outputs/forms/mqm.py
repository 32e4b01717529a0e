"""MQM ratings as WMT publishes them: a row for each error, with its words between <v> and </v>."""

import re
from collections.abc import Iterator
from typing import Literal, get_args

from bitext.errors import InputError
from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import Log, Sample
from bitext.outputs.spans import Severity, Span
from bitext.readers.delimited import read_delimited
from bitext.readers.reading import ReadOptions
from bitext.wording import counted, listed

FORM = "MQM table"
METRIC = "mqm"
_FIELDS = {"system", "source", "target", "category", "severity"}
_SEGMENT_IDS = ("seg_id", "globalsegid", "doc_id", "docsegid")
_KEPT_COLUMNS = {"doc": "document", "domain": "domain"}
_HUMAN = re.compile(r"(?i:ref|reference|human)(?:[-_. ]\w+|[A-Z\d])?(?:\.\d+)?")
_TAG = re.compile("</?v>")
_TEST = "hotw-test"  # an error that was planted to test the rater

_SEVERITIES: dict[str, Severity] = {name: name for name in get_args(Severity)}
_WEIGHTS, _MINOR_PUNCTUATION = {"minor": 1, "major": 5, "critical": 25}, 0.1
_NO_ERROR = {"no-error", "no error", "no_error", "neutral", _TEST, ""}
_NOT_THE_SYSTEMS = re.compile(
    r"source[ _-]?(error|issue)|.*creative reinterpretation|no[ _-]error", re.IGNORECASE
)

Row = dict[str, str]


def read(file: File) -> Log | None:
    if not any(
        set(re.split(r'["\t,;\s]+', line.casefold())) >= _FIELDS
        for line in file.opening[:5]
        if len(line) < 500
    ):
        return None
    rated: dict[str, dict[str, list[Row]]] = {}  # by segment and system
    for row in _rows(file):
        number = next((row[name] for name in _SEGMENT_IDS if name in row), "")
        segment = number or _without_tags(row["source"])
        by_system = rated.setdefault(f"{row.get('doc', '')} {segment}".strip(), {})
        by_system.setdefault(row["system"], []).append(row)
    systems = {system: None for by_system in rated.values() for system in by_system}
    machines = {system for system in systems if not _HUMAN.fullmatch(system)} or set(systems)
    whole = [id for id, by_system in rated.items() if by_system.keys() >= machines]
    lacking = sorted({system for by_system in rated.values() for system in machines - by_system.keys()})
    if 2 * len(whole) < len(rated):
        raise InputError(
            f"In {file.path.name}, most segments have no rating for one of {listed(lacking)}. Check the "
            "spelling of these systems, or keep only systems that were rated on the same segments."
        )
    samples = (_sample(id, rows, file) for id in whole for rows in rated[id].values())
    log = Log(form=FORM, source="source", lower_is_better=False).gather(samples, file.path)
    log.references = [system for system in log.systems if system not in machines]
    log.systems = [system for system in log.systems if system in machines]
    log.notes = {}  # a person's translation may have gaps
    if left_out := len(rated) - len(whole):
        log.notes["source"] = f"Left out {counted(left_out, 'segment')} with no rating for {listed(lacking)}."
    return log


def penalty(severity: Severity, category: str) -> float:
    """The weights of Freitag et al. (2021). A critical error counts as much as their non-translation."""
    is_slight = severity == "minor" and category.casefold().endswith("punctuation")
    return _MINOR_PUNCTUATION if is_slight else _WEIGHTS[severity]


def _rows(file: File) -> Iterator[Row]:
    table = read_delimited(file.text, file.path, ReadOptions(header=True))
    table.refuse_faults(file.path)
    names = [name.casefold() for name in table.columns]
    for line, *cells in zip(table.lines, *table.columns.values(), strict=True):
        if any(map(str.strip, cells)):
            yield dict(zip(names, map(str.strip, cells), strict=True)) | {"line": str(line)}


def _sample(id: str, rows: list[Row], file: File) -> Sample:
    """Each rater's penalties are summed, and raters are averaged. The score is negative, as published."""
    first = next((row for row in rows if row["severity"].casefold() != _TEST), rows[0])
    errors = [error for row in rows if (error := _error(row, file))]
    raters = {row.get("rater") for row in rows}
    total = sum(penalty(span.severity, span.category) for span in errors)
    about = {title: first[name] for name, title in _KEPT_COLUMNS.items() if name in first}
    return Sample(
        id=id,
        line=int(first["line"]),
        system=first["system"],
        output=_without_tags(first["target"]),
        cells={"source": _without_tags(first["source"])} | about,
        scores={METRIC: round(0 - total / len(raters), 10)},
        spans=[*dict.fromkeys(errors)],
    )


def _error(row: Row, file: File) -> Span | None:
    category, grade = row["category"], row["severity"].casefold()
    if grade in _NO_ERROR or _NOT_THE_SYSTEMS.match(category):
        return None
    if grade not in _SEVERITIES:
        raise InputError(
            f"{file.path.name}, line {row['line']}: the severity {row['severity'][:30]} has no weight. "
            "Use Minor, Major, Critical, Neutral or No-error."
        )
    severity = "critical" if category.casefold().startswith("non-translation") else _SEVERITIES[grade]
    side: Literal["source", "output"] = (
        "source" if "<v>" in row["source"] and "<v>" not in row["target"] else "output"
    )
    marked = row["source" if side == "source" else "target"]
    before, opened, rest = marked.partition("<v>")
    start, length = (len(before), len(rest.partition("</v>")[0])) if opened else (0, 0)
    span = Span(
        row=0, origin=METRIC, category=category, severity=severity, side=side, start=start, end=start + length
    )
    return span.moved(_TAG.sub("", marked), _without_tags(marked))


def _without_tags(text: str) -> str:
    return _TAG.sub("", text).strip()
