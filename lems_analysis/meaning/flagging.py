"""Matching every system's outputs with their sources, and flagging those that stand out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import regex

from bitext.affixes import common_prefix
from bitext.outputs import Span, SystemOutputs
from fitting import Monitor, Progress
from lems_analysis.meaning.evidence import OMISSION, UNSUPPORTED, Evidence, weigh, with_noise
from lems_analysis.meaning.matching import Encode, Match, Scale, match
from lems_analysis.task import Task
from lems_analysis.text import UNSPACED

ORIGIN = "encoder"
_FEWEST_PAIRS = 8  # to take a scale from
_CHARACTERS_AT_ONCE = 20_000  # of sources, whose tokens' vectors take 1.5 kB for each character
_MISMATCHED, _SAMPLED_REFERENCES = 1_000, 200
_SHORTEST_PROMPT = 15  # characters
_WORD = regex.compile(rf"[^\W{UNSPACED}]+")


@dataclass(frozen=True, kw_only=True)
class MeaningErrors:
    spans: dict[str, list[Span]] = field(default_factory=dict)  # by system
    scores: dict[str, dict[int, dict[str, float]]] = field(default_factory=dict)  # by system, row and kind
    note: str | None = None  # why nothing was looked for


@dataclass(frozen=True)
class _Matches:
    by_row: dict[int, Match] = field(default_factory=dict)
    mismatched: list[Match] = field(default_factory=list)  # outputs with other rows' sources


def meaning_kinds(task: Task) -> list[str]:
    """The kinds that an encoder looks for. A summary omits by design."""
    if task in (Task.TRANSLATION, Task.REWRITING):
        return [UNSUPPORTED, OMISSION]
    return [UNSUPPORTED] if task == Task.SUMMARY else []


def find_meaning_errors(data: SystemOutputs, task: Task, encode: Encode, monitor: Monitor) -> MeaningErrors:
    if not meaning_kinds(task):
        return _not_looked_for("these outputs are not sentences that restate their sources")
    start, sources = _without_prompt(data)
    matches = _match_all(sources, data.systems, encode, monitor)
    scales = [
        scale for system, found in matches.items() if (scale := _scale(found, sources, data.systems[system]))
    ]
    if not any(found.by_row for found in matches.values()):
        return _not_looked_for(
            "it finds no words in the outputs, or its tokeniser does not give their places"
        )
    if not scales:
        return _not_looked_for(
            f"it needs {_FEWEST_PAIRS} or more sentences with outputs that differ from them"
        )
    if data.references and not any(scale.is_informative for scale in scales):
        # Either the encoder or every system fails here, and the references tell which.
        texts = [text or "" for text in data.references[0][:_SAMPLED_REFERENCES]]
        [found] = _match_all(sources[: len(texts)], {"": texts}, encode, monitor).values()
        scales = [*filter(None, [_scale(found, sources, texts)])]
    if not (scales := [scale for scale in scales if scale.is_informative]):
        return _not_looked_for(
            "it matches the outputs little better with their own sources than with others. Either it "
            "does not know these languages, or nearly all outputs are unrelated to their sources"
        )
    # One scale for all, so that systems can be compared.
    pairs = (pair for found in matches.values() for pair in found.by_row.values())
    scale, errors = with_noise(Scale.median(scales), pairs), MeaningErrors()
    for system, found in matches.items():
        errors.spans[system], errors.scores[system] = [], {}
        for row, pair in sorted(found.by_row.items()):
            evidence, output = weigh(pair, scale, task), data.systems[system][row]
            errors.scores[system][row] = evidence.scores
            kinds = evidence.kinds
            if kinds and (references := [text for texts in data.references if (text := texts[row])]):
                monitor.report(Progress(task="Checking flags against references", done=row, total=len(data)))
                shared = _shared_with(references, sources[row], output, encode, scale, task)
                kinds = [kind for kind in kinds if kind not in shared]
            for kind in kinds:
                text, offset = (sources[row], start) if kind == OMISSION else (output, 0)
                errors.spans[system] += _spans(row, kind, evidence, pair, text, offset)
    return errors


def _not_looked_for(reason: str) -> MeaningErrors:
    return MeaningErrors(note=f"The encoder did not look for errors of meaning: {reason}.")


def _without_prompt(data: SystemOutputs) -> tuple[int, list[str]]:
    """Where the sources start, and their text, without an instruction that all have and no output renders."""

    def shared_length(texts: Sequence[str], step: int) -> int:
        shared = common_prefix([text[::step] for text in texts if text] or [""])
        return len(regex.sub(r"\w+\Z", "", shared))

    def prompt_length(step: int) -> int:
        length = shared_length(data.sources, step)
        rendered = min(shared_length(outputs, step) for outputs in data.systems.values())
        return length if length >= max(_SHORTEST_PROMPT, 3 * rendered) else 0

    start, end = (prompt_length(1), prompt_length(-1)) if len(set(data.sources)) >= _FEWEST_PAIRS else (0, 0)
    return start, [text[start : len(text) - end] for text in data.sources]


def _match_all(
    sources: Sequence[str], systems: Mapping[str, Sequence[str]], encode: Encode, monitor: Monitor
) -> dict[str, _Matches]:
    """In random groups of rows, so that an output's neighbour is seldom from the same document."""
    found, done = {system: _Matches() for system in systems}, 0
    groups = min(sum(map(len, sources)) // _CHARACTERS_AT_ONCE, len(sources) // _FEWEST_PAIRS)
    for group in np.array_split(np.random.default_rng(0).permutation(len(sources)), max(groups, 1)):
        rows = group.tolist()
        in_sources = dict(zip(rows, encode([sources[row] for row in rows]), strict=True))
        for system, outputs in systems.items():
            monitor.report(Progress(task="Comparing meanings", done=done, total=len(sources) * len(systems)))
            in_outputs, matches = encode([outputs[row] for row in rows]), found[system]
            for row, other, in_output in zip(rows, [*rows[1:], rows[0]], in_outputs, strict=True):
                if pair := match(sources[row], in_sources[row], outputs[row], in_output):
                    matches.by_row[row] = pair
                is_wanted = len(matches.mismatched) < _MISMATCHED and sources[other] != sources[row]
                if is_wanted and (pair := match(sources[other], in_sources[other], outputs[row], in_output)):
                    matches.mismatched.append(pair)
            done += len(rows)
    return found


def _scale(matches: _Matches, sources: Sequence[str], outputs: Sequence[str]) -> Scale | None:
    """Without copies of the source, whose perfect matches would make every translation look poor."""
    matched = [pair for row, pair in matches.by_row.items() if outputs[row] != sources[row]]
    return (
        Scale.of(matched, matches.mismatched)
        if len(matched) >= _FEWEST_PAIRS and matches.mismatched
        else None
    )


def _shared_with(
    references: list[str], source: str, output: str, encode: Encode, scale: Scale, task: Task
) -> set[str]:
    """The kinds that a reference has too, where the output follows that reference. They are no errors."""
    in_source, in_output, *in_references = encode([source, output, *references])
    shared = set()
    for reference, in_reference in zip(references, in_references, strict=True):
        own = match(source, in_source, reference, in_reference)
        followed = match(reference, in_reference, output, in_output)
        if own and followed and not weigh(followed, scale.within_one_language, Task.REWRITING).kinds:
            shared.update(weigh(own, scale, task).kinds)
    return shared


def _spans(row: int, kind: str, evidence: Evidence, pair: Match, text: str, offset: int) -> Iterator[Span]:
    """Whole words, where the script has spaces."""
    places = (pair.source if kind == OMISSION else pair.output).places
    words, last_end = [word.span() for word in _WORD.finditer(text)], 0
    side: Literal["source", "output"] = "source" if kind == OMISSION else "output"
    if not evidence.runs[kind]:
        yield Span(row=row, origin=ORIGIN, category=kind, side=side)
    for run in evidence.runs[kind]:
        start, end = int(places[run.first, 0]), int(places[run.end - 1, 1])
        start += len(text[start:end]) - len(text[start:end].lstrip())
        start = max(next((left for left, right in words if left < start < right), start), last_end)
        end = last_end = next((right for left, right in words if left < end < right), end)
        if start < end:
            yield Span(
                row=row, origin=ORIGIN, category=kind, side=side, start=offset + start, end=offset + end
            )
