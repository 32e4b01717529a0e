"""A model's answer, without the reasoning and the special tokens that were decoded with it."""

import re
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import regex

from bitext.outputs.parts import Part
from bitext.outputs.spans import CUT_OFF
from bitext.wording import counted

_THOUGHT = "(?:seed:)?think|thinking|thought|reasoning|scratchpad"
_REASONING = re.compile(
    rf"(?P<opening><(?:{_THOUGHT})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis)"
    rf"|</(?:{_THOUGHT})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)
_ANSWER = re.compile(r"<answer>(.*)</answer>", re.DOTALL)
# An unknown word or a mask stands for a word, so it stays.
_TOKEN = (
    r"</?s>|<(?:pad|[be]os|sos|PAD|[BE]OS|SOS|/?(?:start|end)_of_turn)>|\[(?:PAD|CLS|SEP|[BE]OS)\]"
    r"|<[|\uff5c](?!unk|mask)[\w▁]{1,40}[|\uff5c]>"
)
_ROLE = r"(?<=<\|im_start\|>|<start_of_turn>|<\|start_header_id\|>)(?:assistant|model)\b"
_LANGUAGE = r"(?<=s> ?)(?:[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3}|__[a-z]{2,3}__)"  # mBART, NLLB, M2M-100
_LEADING = regex.compile(rf"(?:\s*+(?:{_TOKEN}|{_ROLE}|{_LANGUAGE}))++")
_LAST_TOKEN = regex.compile(rf"(?r)(?:{_TOKEN})\s*+")  # matched from the end
_ANY_TOKEN = regex.compile(_TOKEN)
_MOST_KEPT = 4  # closing tags at the end of a text
_ESCAPED_BREAKS = re.compile(r"(?:\s|\\n)*+")  # as they are written in a file with an output on each line
_MARK = re.compile(r"[<\[◁]")


class Answer(NamedTuple):
    text: str
    had_reasoning: bool = False
    had_tokens: bool = False
    cut_off: bool = False  # the reasoning never ended


def keep_answers(
    source: Part, references: list[Part], systems: dict[str, Part]
) -> tuple[list[Part], dict[str, Part], dict[str, dict[int, str]], list[str]]:
    """The references, the systems, their changed outputs as written, and notes on what was taken out."""
    notes, kept, raw = [], [], {}
    for part in references:
        # Labels that were decoded like the outputs have the same tokens, in nearly every row.
        found = {row: answer for row, answer in _answers(part.cells, []).items() if answer.text}
        if 2 * len(found) > sum(map(bool, part.cells)):
            notes += _notes(found, "reference", part.label)
            part = _with_answers(part, found)
        kept.append(part)
    answered = {}
    for name, part in systems.items():
        if found := _answers(part.cells, [each.cells for each in kept or [source]]):
            notes += _notes(found, "output", name)
            raw[name] = {row: part.cells[row] for row in found}
        answered[name] = _with_answers(part, found)
    return kept, answered, raw, notes


def answer_in(output: str, expected: str = "") -> Answer:
    """A tag that is also in the `expected` text is an ordinary word."""
    text, cut_off = _without_reasoning(output, expected)
    had_reasoning, bare = text != output, _without_tokens(text, expected)
    had_tokens = bare != text
    if had_reasoning and "<answer>" not in expected and (wrapped := _ANSWER.fullmatch(bare.strip())):
        bare = wrapped[1]
    return Answer(bare.strip() if bare != output else output, had_reasoning, had_tokens, cut_off)


def _without_reasoning(text: str, expected: str) -> tuple[str, bool]:
    kept: list[str] = []
    start, inside = 0, False
    ordinary = {tag[0] for tag in _REASONING.finditer(expected)}
    for tag in _REASONING.finditer(text):
        if tag[0] in ordinary:
            continue
        if tag["opening"] and not inside:
            kept.append(text[start : tag.start()])
        elif not tag["opening"] and not inside:  # the opening tag was the end of the prompt
            kept.clear()
        start, inside = tag.end(), bool(tag["opening"])
    if start and (breaks := _ESCAPED_BREAKS.match(text, start)) and not "".join(kept).strip():
        start = breaks.end()
    return "".join(kept if inside else [*kept, text[start:]]), inside


def _without_tokens(text: str, expected: str) -> str:
    ordinary = set(_ANY_TOKEN.findall(expected))
    start = leading.end() if (leading := _LEADING.match(text)) else 0
    start = next(
        (token.start() for token in _ANY_TOKEN.finditer(text, 0, start) if token[0] in ordinary), start
    )
    end = len(text)
    while last := _LAST_TOKEN.match(text, start, end):
        end = last.start()
    for token in islice(_ANY_TOKEN.finditer(text, end), _MOST_KEPT):
        # In HTML, <s> and </s> strike text out.
        closes = token[0] == "</s>" and text.count("<s>", start, end) > text.count("</s>", start, end)
        if not closes and (token[0] not in ordinary or token[0] in text[start:end]):
            break
        end = token.end()
    return text[start:end]


def _answers(cells: list[str], expected: list[list[str]]) -> dict[int, Answer]:
    """By row, where something was taken out."""
    marked = (row for row, cell in enumerate(cells) if _MARK.search(cell))
    found = ((row, answer_in(cells[row], " ".join(side[row] for side in expected))) for row in marked)
    return {row: answer for row, answer in found if answer.text != cells[row]}


def _with_answers(part: Part, found: dict[int, Answer]) -> Part:
    cells = [found[row].text if row in found else cell for row, cell in enumerate(part.cells)]
    spans = [
        span.moved(part.cells[span.row], cells[span.row]) if span.side == "output" else span
        for span in part.spans
    ]
    spans += [replace(CUT_OFF, row=row) for row, each in found.items() if each.cut_off]
    return replace(part, cells=cells, spans=[*dict.fromkeys(spans)])


def _notes(found: dict[int, Answer], noun: str, name: str) -> list[str]:
    counts = {
        "reasoning": sum(answer.had_reasoning for answer in found.values()),
        "padding and end tokens": sum(answer.had_tokens for answer in found.values()),
    }
    notes = [
        f"Took {what} out of {counted(count, noun)} of {name} before scoring."
        for what, count in counts.items()
        if count
    ]
    if unfinished := sum(answer.cut_off for answer in found.values()):
        notes.append(f"The reasoning never ends in {counted(unfinished, noun)} of {name}.")
    return notes
