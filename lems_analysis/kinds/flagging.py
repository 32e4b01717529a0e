"""Running the rules over a system's outputs."""

from collections.abc import Sequence

from bitext.outputs.spans import Span
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.kinds.catalogue import kinds_for
from lems_analysis.kinds.copies import copied
from lems_analysis.kinds.example import Example, Fault
from lems_analysis.kinds.lengths import cut_off, odd_lengths
from lems_analysis.kinds.loops import loops
from lems_analysis.kinds.numbers import changed_numbers
from lems_analysis.kinds.placeholders import lost_placeholders
from lems_analysis.task import Task


def flag_errors(
    sources: Sequence[str],
    outputs: Sequence[str],
    references: Sequence[Sequence[str | None]],
    task: Task,
    executor: Executor = NO_EXECUTOR,
) -> list[Span]:
    """In the order of rows. `references` has a list for each reference, with None for a gap."""
    kinds = kinds_for(task, executor)
    by_row = [[text for text in texts if text] for _, *texts in zip(sources, *references, strict=True)]
    rules = {
        "untranslated": copied,
        "repeated": loops,
        "numbers": changed_numbers,
        "placeholders": lost_placeholders,
    }
    found: list[tuple[int, str, Fault]] = []
    for row, texts in enumerate(zip(sources, outputs, by_row, strict=True)):
        example = Example(*texts)
        if not example.output.strip():
            found.append((row, "empty", Fault()))
            continue
        found += [(row, kind, fault) for kind in kinds if kind in rules for fault in rules[kind](example)]
        if executor and (error := executor.execute(example.output).error) is not None:
            found.append((row, "malformed", Fault(error)))
    unsound = {row for row, kind, _ in found if kind in ("empty", "untranslated")}
    answers = ["" if row in unsound else output for row, output in enumerate(outputs)]
    found += [*odd_lengths(sources, answers, by_row), *cut_off(sources, answers, by_row)]
    found.sort(key=lambda each: each[0])
    return [Span(row=row, origin="rules", category=kind, **fault._asdict()) for row, kind, fault in found]
