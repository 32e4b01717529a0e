"""The kinds of error, and the tasks in which each one is an error."""

from dataclasses import dataclass

from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.task import Task

_ALL = frozenset(Task)
_PARALLEL = frozenset(task for task in Task if task.is_parallel)
_SENTENCES = frozenset({Task.TRANSLATION, Task.REWRITING, Task.SUMMARY})
_NONE: frozenset[Task] = frozenset()


@dataclass(frozen=True)
class Kind:
    name: str
    rule: str
    tasks: frozenset[Task] = _ALL  # where the rules look for it


KINDS = {
    "empty": Kind("Empty", "There is no output."),
    "refusal": Kind("Refusal", "The model declines the task, in place of an output."),
    "extra_text": Kind("Extra text", "The output has a preamble, a note or a code fence around it."),
    "untranslated": Kind(
        "Untranslated", "The output copies most of the source.", frozenset({Task.TRANSLATION})
    ),
    "wrong_language": Kind("Wrong language", "The output is not in the expected language.", _SENTENCES),
    "repeated": Kind("Looping", "The output says the same thing again and again."),
    "too_short": Kind(
        "Too short", "The output is far shorter than expected, so something is likely missing."
    ),
    "too_long": Kind("Too long", "The output is far longer than expected, so something is likely added."),
    "cut_off": Kind("Cut off", "The output stops in mid-sentence, at a limit on its length."),
    "numbers": Kind("Changed numbers", "A number in the source is missing or has another value."),
    "placeholders": Kind(
        "Lost placeholders", "A placeholder, tag or address in the source is not in the output.", _PARALLEL
    ),
    "invalid_json": Kind("Invalid JSON", "The output is not valid JSON.", frozenset({Task.FORMAL})),
    "malformed": Kind("Malformed", "The output cannot be executed.", _NONE),
    # An encoder flags these two.
    "unsupported": Kind("Unsupported", "The output says something that the source does not.", _NONE),
    "omission": Kind("Omission", "The output leaves out a part of the source.", _NONE),
}


def kinds_for(task: Task, executor: Executor = NO_EXECUTOR) -> list[str]:
    """The kinds that the rules can flag."""
    return [key for key, kind in KINDS.items() if task in kind.tasks or (key == "malformed" and executor)]
