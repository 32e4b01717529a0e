"""Judging every system's outputs: what has to be sent, sending it, and the scores that come of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bitext import InputError
from bitext.outputs import Ratings, Span, SystemOutputs
from bitext.wording import counted
from fitting import Monitor, Progress
from lems_analysis.judge.annotation import ORIGIN, SETTINGS, messages_for, mqm_score, read_spans
from lems_analysis.judge.endpoint import AnswerCache, Endpoint, Messages
from lems_analysis.task import Task

METRIC = "judge"
_MOST_UNREADABLE = 100  # answers that are paid for while none can be read


@dataclass(frozen=True, kw_only=True)
class Judgement:
    ratings: Ratings  # MQM scores, with None for a gap
    spans: dict[str, list[Span]]  # by system
    outputs: int
    # The gaps, in outputs. Only those without an answer are asked for again.
    unreadable: int
    unanswered: int
    failure: str  # what the last request without an answer met with

    @property
    def gaps_note(self) -> str | None:
        if not (gaps := self.unreadable + self.unanswered):
            return None
        note = f"The judge gave no score to {gaps:,} of {counted(self.outputs, 'output')}."
        if self.unreadable:
            note += f" Its answer could not be read for {self.unreadable:,}."
        if self.unanswered:
            note += (
                f" The request failed for {self.unanswered:,}: it {self.failure}. Ask again to retry those."
            )
        return note


class Judging:
    """Nothing is sent before `run`. Outputs that are the same for one source share a request."""

    def __init__(self, data: SystemOutputs, task: Task, endpoint: Endpoint, cache_folder: Path) -> None:
        self._data, self._task, self.endpoint = data, task, endpoint
        self._cache = AnswerCache(cache_folder, endpoint)

    @cached_property
    def _distinct(self) -> list[Messages]:
        distinct = {
            str(messages): messages
            for outputs in self._data.systems.values()
            for messages in self._requests(outputs)
            if messages
        }
        return list(distinct.values())

    @cached_property
    def unsent(self) -> list[Messages]:
        return [messages for messages in self._distinct if self._cache.get(messages) is None]

    @property
    def announcement(self) -> str:
        """What the user is told before anything is sent."""
        if not self.unsent:
            return "The judge has answered all of these before, so nothing is sent."
        has_references = self._data.references and self._task != Task.TRANSLATION
        texts = "a source, an output and its references" if has_references else "a source and an output"
        variable = self.endpoint.key_variable
        return (
            f"Judging sends {counted(len(self.unsent), 'request')} to {self.endpoint.url}, for the model "
            f"{self.endpoint.model}. Each holds {texts}. "
            + (f"The key in {variable} is sent with them." if variable else "No key is sent.")
        )

    def run(self, monitor: Monitor) -> Judgement:
        failure = self._send(monitor) if self.unsent else ""
        scores: dict[str, list[float | None]] = {system: [] for system in self._data.systems}
        spans: dict[str, list[Span]] = {system: [] for system in self._data.systems}
        unreadable = unanswered = 0
        for system, outputs in self._data.systems.items():
            for row, messages in enumerate(self._requests(outputs)):
                source, found = self._data.sources[row], None
                if not messages:
                    found = _spans_of_empty_output(row, source)
                elif (answer := self._cache.get(messages)) is None:
                    unanswered += 1
                elif (found := read_spans(answer, row, source, outputs[row])) is None:
                    unreadable += 1
                scores[system].append(None if found is None else mqm_score(found))
                spans[system] += found or []
        return Judgement(
            ratings=Ratings(values={name: each for name, each in scores.items() if set(each) != {None}}),
            outputs=len(self._data) * len(scores),
            spans=spans,
            unreadable=unreadable,
            unanswered=unanswered,
            failure=failure,
        )

    def _requests(self, outputs: list[str]) -> Iterator[Messages | None]:
        """None for an empty output, which needs no judge."""
        for source, output, *references in zip(
            self._data.sources, outputs, *self._data.references, strict=True
        ):
            given = [text for text in references if text]
            yield messages_for(source, output, given, self._task) if output.strip() else None

    def _send(self, monitor: Monitor) -> str:
        """Fills the cache, and returns the cause of the last failure."""
        from lems_analysis.judge.chat import Chat  # the client takes most of a second to import

        total = len(self.unsent)
        chat = Chat(self._cache, SETTINGS, answered_before=total < len(self._distinct))
        answers, any_readable = 0, False
        monitor.report(Progress(task="Asking the judge", done=0, total=total))
        for done, answer in enumerate(chat.ask_all(self.unsent), start=1):
            monitor.report(Progress(task="Asking the judge", done=done, total=total))
            if answer is not None:
                answers += 1
                any_readable = any_readable or read_spans(answer, 0, "", "") is not None
                if not any_readable and _MOST_UNREADABLE == answers < total:
                    raise InputError(
                        f"None of the judge's first {answers} answers lists errors as JSON, so no more were "
                        f"asked for. The last began {answer[:80]!r}. Choose a stronger model."
                    )
        return chat.last_failure


def _spans_of_empty_output(row: int, source: str) -> list[Span]:
    if not source.strip():
        return []
    category = "non-translation"
    return [
        Span(row=row, origin=ORIGIN, category=category, severity="critical", side="source", end=len(source))
    ]
