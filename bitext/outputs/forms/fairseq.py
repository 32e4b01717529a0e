"""The log of fairseq-generate, whose lines come in the order of its batches."""

import re

from bitext.errors import InputError
from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import Log, Sample
from bitext.readers import limits
from bitext.wording import counted

FORM = "fairseq log"
# A progress bar or a cluster's label may stand before the letter.
_ENTRY = re.compile(r"(?:[^\t]*[ \r\]])?([A-Z])-(\d{1,9})(?:\t|$)")
_SCORE = re.compile(r"(?:-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]\d+|-?inf|nan)(?:\t|$)|-?\d+\t")
# BLEU would cut this into five tokens, and three of them match an output's <unk>.
_UNKNOWN, _UNMATCHED = "<<unk>>", "UNKNOWN"


def read(file: File) -> Log | None:
    entries = [_ENTRY.match(line) for line in file.opening if "\t" in line]
    letters = [entry[1] for entry in entries if entry]
    if 2 * len(letters) <= len(entries) or {"H", "D"}.isdisjoint(letters):
        return None
    found = _sentences(file)
    outputs = found["H"] | found["D"]  # D is H detokenised
    samples = (
        Sample(
            id=str(row),
            line=row,
            output=outputs[row],
            cells={"source": found["S"][row]} if row in found["S"] else {},
            references=[found["T"][row].replace(_UNKNOWN, _UNMATCHED)] if row in found["T"] else [],
        )
        for row in sorted(outputs)
    )
    log = Log(
        form=FORM, unit="id", source="source" if found["S"] else "", id_kind="row", model=file.path.stem
    )
    if count := sum(text.count(_UNKNOWN) for text in found["T"].values()):
        log.notes["reference"] = (
            f"fairseq wrote {_UNKNOWN} for {counted(count, 'word')} of the references in {file.path.name}. "
            f"Each is read as {_UNMATCHED}, so that no output matches it. For exact scores, give the "
            "references with --ref FILE."
        )
    return log.gather(samples, file.path)


def _sentences(file: File) -> dict[str, dict[int, str]]:
    """By letter and id."""
    found: dict[str, dict[int, str]] = {letter: {} for letter in "STHD"}
    for line in file.lines():
        if not (entry := _ENTRY.match(line)) or entry[1] not in found:
            continue
        letter, row, sentence = entry[1], int(entry[2]), line[entry.end() :]
        if row >= limits.MAX_ROWS:
            raise limits.too_many_rows(file.path)
        if letter == "S" and row in found["S"]:
            raise InputError(
                f"{file.path.name}, line {file.line}: S-{row} comes a second time, so the log holds more "
                "than one run. Keep one run in a file."
            )
        if letter in "HD" and (score := _SCORE.match(sentence)):
            sentence = sentence[score.end() :]
        found[letter].setdefault(row, sentence)  # an n-best list has its best first
    return found
