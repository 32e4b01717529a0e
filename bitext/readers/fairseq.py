"""The log of fairseq-generate, whose lines come in the order of its batches."""

import re
from itertools import islice
from pathlib import Path

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.table import Table
from bitext.readers.text import lines_of

FORM = "fairseq log"
# A progress bar or a cluster's label may stand before the letter.
_ENTRY = re.compile(r"(?:[^\t]*[ \r\]])?([A-Z])-(\d{1,9})(?:\t|$)")
_SCORE = re.compile(r"(?:-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]\d+|-?inf|nan)(?:\t|$)|-?\d+\t")
_HEAD = 2_000  # lines, since a log opens with its settings


def looks_like_log(text: str) -> bool:
    entries = [_ENTRY.match(line) for line in islice(lines_of(text), _HEAD) if "\t" in line]
    letters = [entry[1] for entry in entries if entry]
    return 2 * len(letters) > len(entries) and not {"H", "D"}.isdisjoint(letters)


def read_log(text: str, path: Path) -> Table:
    """A row for each id up to the highest. `faults` has the ids with no output."""
    found: dict[str, dict[int, str]] = {letter: {} for letter in "STHD"}
    for number, line in enumerate(lines_of(text), start=1):
        if not (entry := _ENTRY.match(line)) or entry[1] not in found:
            continue
        letter, row, sentence = entry[1], int(entry[2]), line[entry.end() :]
        if row >= limits.MAX_ROWS:
            raise limits.too_many_rows(path)
        if letter == "S" and row in found["S"]:
            raise InputError(
                f"{path.name}, line {number}: S-{row} comes a second time, so the log holds more than one "
                "run. Keep one run in a file."
            )
        if letter in "HD" and (score := _SCORE.match(sentence)):
            sentence = sentence[score.end() :]
        found[letter].setdefault(row, sentence)  # an n-best list has its best first
    outputs = found["H"] | found["D"]  # D is H detokenised
    rows = range(max(max(sentences, default=-1) for sentences in found.values()) + 1)
    named = {"source": found["S"], "reference": found["T"], "output": outputs}
    return Table(
        form=FORM,
        unit="id",
        columns={name: [cells.get(row, "") for row in rows] for name, cells in named.items() if cells},
        lines=list(rows),
        faults={row: "no output" for row in rows if row not in outputs},
        source="source" if found["S"] else "",
        references=["reference"] if found["T"] else [],
        systems=["output"],
    )
