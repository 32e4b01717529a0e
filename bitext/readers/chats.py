"""Records for tuning chat models: lists of turns, and Alpaca's instruction with its optional input."""

from collections.abc import Iterator
from typing import Any

from bitext.readers.contents import sample_of
from bitext.readers.lists import items_of, text_of
from bitext.readers.names import understand, with_role
from bitext.readers.reading import ReadOptions
from bitext.readers.table import Table, column_names

_SPEAKERS = dict.fromkeys(["user", "human", "prompter"], "user") | {"system": "system", "developer": "system"}
_SPEAKERS |= dict.fromkeys(["assistant", "gpt", "chatgpt", "model", "bot", "ai"], "assistant")
_INSTRUCTED = "instruction and input"


def speaker_of(turn: Any) -> str:
    """`user`, `assistant` or `system`; empty for a tool's turn, and for what is no turn."""
    named = turn.get("role") or turn.get("from") or turn.get("speaker") if isinstance(turn, dict) else None
    return _SPEAKERS.get(str(named).lower(), "")


def unfold_chats(table: Table) -> None:
    """Give each answer a row, with the user's turn before it. A table that names its sides is left alone."""
    chat = next((name for name, cells in table.columns.items() if _holds_chats(cells)), None)
    names = [understand(name) for name in table.columns if name != chat]
    if chat is None or (with_role(names, 0) and with_role(names, 1)):
        return
    chats = table.columns.pop(chat)
    found = [(row, turns) for row, cell in enumerate(chats) for turns in _exchanges(items_of(cell) or [])]
    if len(found) > len(chats):
        table.remarks.append("A chat with several answers gave a pair for each, without the turns before it.")
    table.keep([row for row, _ in found])
    titles = column_names([*table.columns, "user", "assistant", "system"])[-3:]
    table.columns |= {title: [turns[at] for _, turns in found] for at, title in enumerate(titles)}
    table.source, table.references = titles[0], [titles[1]]


def join_instructions(table: Table, options: ReadOptions) -> None:
    """Where only some records have an input, neither it nor the instruction is the source alone."""
    titles = {name.casefold(): name for name in table.columns}
    if table.texts or not {"instruction", "input"} <= titles.keys():
        return
    rows = list(zip(table.columns[titles["instruction"]], table.columns[titles["input"]], strict=True))
    has_input = {bool(given.strip()) for task, given in rows if task.strip()}
    if _INSTRUCTED in (*options.prefer, options.source) or (len(has_input) > 1 and options.source is None):
        del table.columns[titles["instruction"]], table.columns[titles["input"]]
        table.columns[_INSTRUCTED] = [f"{task.strip()}\n{given.strip()}" for task, given in rows]
        table.source = _INSTRUCTED


def _holds_chats(cells: list[str]) -> bool:
    sample = sample_of(cells)[:20]
    whole = [cell for cell in sample if {"user", "assistant"} <= {*map(speaker_of, items_of(cell) or ())}]
    return len(whole) >= len(sample) / 2 > 0


def _exchanges(turns: list[Any]) -> Iterator[tuple[str, str, str]]:
    """At least one, so that a chat with no answer is reported."""
    asked: list[str] = []
    system, answered = "", False
    for turn in turns:
        speaker, text = speaker_of(turn), text_of(turn) or ""
        if speaker == "system":
            system = text
        elif speaker == "user":
            asked.append(text)
        elif speaker == "assistant" and asked and text.strip():
            yield "\n".join(asked), text, system
            asked, answered = [], True
    if not answered:
        yield "\n".join(asked), "", system
