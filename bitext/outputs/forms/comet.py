"""What comet-score prints, and what it writes with --to_json. Either may hold several systems."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from bitext.outputs.forms.file import File, is_list_with
from bitext.outputs.forms.log import Log, Sample
from bitext.outputs.spans import Severity, Span
from bitext.readers.records import cell_of

FORM = "comet-score output"
_SEGMENT = re.compile(r"(?:([^\t]*)\t)?Segment (\d{1,9})\tscore: (\S+)")


def read(file: File) -> Log | None:
    if file.first and all(is_list_with(records, "COMET") for records in file.first.values()):
        file.unit = "record"
        log = Log(form=FORM, unit="record", source="src", id_kind="position", lower_is_better=False)
        return log.gather(_written(file), file.path, "ref")
    if any(map(_SEGMENT.match, file.opening)):
        return Log(form=FORM, id_kind="position", lower_is_better=False).gather(_printed(file), file.path)
    return None


def _printed(file: File) -> Iterator[Sample]:
    """Other lines are progress, or a system's mean."""
    for line in file.lines():
        if found := _SEGMENT.match(line):
            yield Sample(id=found[2], line=file.line, system=found[1] or "output", scores={"comet": found[3]})


def _written(file: File) -> Iterator[Sample]:
    for system, records in file.first.items():
        for file.line, record in enumerate(records, start=1):
            yield Sample(
                id=str(file.line - 1),
                line=file.line,
                system=system,
                output=cell_of(record["mt"]),
                cells={"src": cell_of(record.get("src"))},
                references=[cell_of(record["ref"])] if record.get("ref") else [],
                scores={"comet": record["COMET"]},
                spans=[*map(_span, record.get("errors") or ())],
            )


def _span(error: dict[str, Any]) -> Span:
    severity: Severity = error["severity"] if error["severity"] in get_args(Severity) else "minor"
    start, end = sorted(max(0, int(error[edge])) for edge in ("start", "end"))
    return Span(row=0, origin="xcomet", category="error", severity=severity, start=start, end=end)
