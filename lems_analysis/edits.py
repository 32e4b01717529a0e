"""The commonest edits that turn a reference into the output, for single words and formal outputs."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from bitext.splits import evenly
from bitext.tokenisers import are_symbols
from lems_analysis.task import Task

_LETTER = regex.compile(r"\X")  # with its accents
_FORM_TOKEN = regex.compile(r"\w+(?:\.\d+)?|[<>!=]=|<>|\\\+|\S")
_STRUCTURE = regex.compile(r"[()\[\]{},:;'\"_A-Z]")  # one character: punctuation, or a variable
_SAMPLE = 1_000


@dataclass(frozen=True, kw_only=True)
class Edit:
    kind: Literal["substitution", "insertion", "deletion"]
    reference: str  # empty for an insertion
    output: str  # empty for a deletion
    count: int
    rows: tuple[int, ...]  # each once, in order


def common_edits(
    outputs: Sequence[str],
    references: Sequence[Sequence[str | None]],
    task: Task,
    rows: Iterable[int] | None = None,
    limit: int = 20,
) -> list[Edit]:
    """Against each output's nearest reference, and those in most rows first. Other tasks have none.

    What is edited is a letter, a phoneme where they are written between spaces, or a form's token.
    """
    if task not in (Task.WORDS, Task.FORMAL) or not references:
        return []
    from rapidfuzz.distance import Levenshtein

    split = _splitter(task, [text for text in references[0] if text])
    places: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row in range(len(outputs)) if rows is None else sorted(set(map(int, rows))):
        output = split(outputs[row])
        candidates = [split(text) for texts in references if (text := texts[row])]
        if not output or not candidates:  # an empty output is a kind of error of its own
            continue
        reference = min(candidates, key=lambda each: Levenshtein.distance(each, output) / max(len(each), 1))
        if task is Task.FORMAL:
            reference, output = _without_structure(reference, output)
        for step in Levenshtein.editops(reference, output):
            removed = "" if step.tag == "insert" else reference[step.src_pos]
            added = "" if step.tag == "delete" else output[step.dest_pos]
            places[removed, added].append(row)
    edits = [
        Edit(
            kind="substitution" if removed and added else "deletion" if removed else "insertion",
            reference=removed,
            output=added,
            count=len(found),
            rows=tuple(dict.fromkeys(found)),
        )
        for (removed, added), found in places.items()
    ]
    return sorted(edits, key=lambda edit: (-len(edit.rows), -edit.count, edit.reference, edit.output))[:limit]


def _splitter(task: Task, references: list[str]) -> Callable[[str], list[str]]:
    split: Callable[[str], list[str]] = _LETTER.findall
    if task is Task.FORMAL:
        split = _FORM_TOKEN.findall
    elif are_symbols(evenly(references, _SAMPLE)):
        split = str.split
    return lambda text: split(unicodedata.normalize("NFC", " ".join(text.split())))


def _without_structure(reference: list[str], output: list[str]) -> tuple[list[str], list[str]]:
    """Brackets and variables come and go with a predicate, so they count only where nothing else differs."""
    first, second = (
        [token for token in side if not _STRUCTURE.fullmatch(token)] for side in (reference, output)
    )
    return (reference, output) if first == second else (first, second)
