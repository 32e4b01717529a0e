"""Running the rules over a system's outputs."""

from collections.abc import Callable, Iterable, Sequence

from bitext.outputs.spans import Span
from bitext.splits import evenly
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.kinds.catalogue import kinds_for
from lems_analysis.kinds.copies import copied
from lems_analysis.kinds.example import Example, Fault
from lems_analysis.kinds.extra_text import without_extra_text
from lems_analysis.kinds.json_outputs import invalid_json, is_json
from lems_analysis.kinds.lengths import cut_off, odd_lengths
from lems_analysis.kinds.loops import loops
from lems_analysis.kinds.numbers import ChangedNumbers
from lems_analysis.kinds.off_target import WrongLanguage
from lems_analysis.kinds.placeholders import lost_placeholders
from lems_analysis.kinds.refusals import refusal
from lems_analysis.task import Task

Rules = dict[str, Callable[[Example], Iterable[Fault]]]
_SAMPLE = 200


def flag_errors(
    sources: Sequence[str],
    outputs: Sequence[str],
    references: Sequence[Sequence[str | None]],
    task: Task,
    executor: Executor = NO_EXECUTOR,
) -> list[Span]:
    """In the order of rows. `references` has a list for each reference, with None for a gap."""
    by_row = [[text for text in texts if text] for _, *texts in zip(sources, *references, strict=True)]
    targets = [texts[0] for texts in by_row if texts] or outputs
    checker = _Checker(sources, targets, task, executor)
    found: list[tuple[int, str, Fault]] = []
    answers = []
    for row, texts in enumerate(zip(sources, outputs, by_row, strict=True)):
        answer, faults = checker.check(Example(*texts))
        answers.append(answer)
        found += [(row, kind, fault) for kind, fault in faults]
    found += [*odd_lengths(sources, answers, by_row, task), *cut_off(sources, answers, by_row)]
    found.sort(key=lambda each: each[0])
    return [Span(row=row, origin="rules", category=kind, **fault._asdict()) for row, kind, fault in found]


class _Checker:
    """The rules that read one row at a time."""

    def __init__(
        self, sources: Sequence[str], targets: Sequence[str], task: Task, executor: Executor
    ) -> None:
        self._is_parallel, self._executor = task.is_parallel, executor
        kinds, sample = kinds_for(task, executor), evenly(list(targets), _SAMPLE)

        def suited(rules: Rules) -> Rules:
            return {kind: rule for kind, rule in rules.items() if kind in kinds}

        # An output that fails as a whole is of that kind alone.
        self._of_whole = suited(
            {"untranslated": copied, "wrong_language": WrongLanguage(targets, task.is_same_language)}
        )
        self._of_parts = suited(
            {
                "repeated": loops,
                "numbers": ChangedNumbers(sources, targets, task.is_parallel),
                "placeholders": lost_placeholders,
            }
        )
        self._wants_json = "invalid_json" in kinds and sum(map(is_json, sample)) >= len(sample) / 2

    def check(self, example: Example) -> tuple[str, list[tuple[str, Fault]]]:
        """The output without any extra text, or nothing if its length means nothing; and its faults."""
        if not example.output.strip():
            return "", [("empty", Fault())]
        # A program would be given the whole output.
        faults = [("invalid_json", fault) for fault in invalid_json(example)] if self._wants_json else []
        if self._executor and (error := self._executor.execute(example.output).error) is not None:
            faults.append(("malformed", Fault(error)))
        if example.output in example.references:
            return example.output, faults
        if refused := [("refusal", fault) for fault in refusal(example, self._is_parallel)]:
            return "", faults + refused
        start, end, extra = without_extra_text(example, self._is_parallel)
        if extra:
            faults += [("extra_text", fault) for fault in extra]
            example = Example(example.source, example.output[start:end], example.references)
        for kind, rule in self._of_whole.items():
            for fault in rule(example):
                return "", [*faults, (kind, fault)]
        for kind, rule in self._of_parts.items():
            faults += [(kind, fault.moved(start)) for fault in rule(example)]
        return example.output, faults
