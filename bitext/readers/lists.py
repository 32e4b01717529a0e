"""Cells that hold a list where a sentence should be: several references, tokens, or the turns of a chat."""

import ast
import json
import warnings
from pathlib import Path
from typing import Any

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.contents import sample_of
from bitext.readers.names import REFERENCE_WORDS, numbered
from bitext.readers.table import Table

_TEXT_FIELDS = ("content", "value", "text", "parts", "sentence", "translation")
_SEVERAL = {"references", "refs", "targets", "translations", "answers", "outputs", "summaries", "captions"}


def sentences_in(table: Table, name: str) -> list[list[str]] | None:
    """Each cell's sentences, if the column holds lists of them."""
    cells = table.columns[name]
    # A spreadsheet has no lists, but pandas writes one into a cell. Elsewhere, such text is the sentence.
    written_out = numbered(name)[0].removesuffix("s") in REFERENCE_WORDS and _is_plural(name)
    if name not in table.listed and not (written_out and all(map(items_of, sample_of(cells)))):
        return None
    lists = []
    for cell in cells:
        items = items_of(cell)
        sentences = [cell] if items is None else [text_of(item) for item in items]
        if None in sentences:
            return None
        lists.append([sentence or "" for sentence in sentences])
    return lists


def versions_of(table: Table, name: str, source: str, path: Path) -> list[list[str]]:
    """The column as one reference or output a row, or as several where its cells list them."""
    if (lists := sentences_in(table, name)) is None:
        return [table.columns[name]]
    if _are_turns(table.columns[name]):
        return [joined(table, name)]
    if _are_tokens(lists, table, name, source):
        table.remarks.append(f"Each list in {name} was read as the tokens of one sentence.")
        return [[" ".join(tokens) for tokens in lists]]
    lists = [[*filter(str.strip, sentences)] for sentences in lists]
    most = max(lists, key=len)
    if len(most) > limits.MAX_COLUMNS:
        raise InputError(
            f"{path.name}, {table.unit} {table.lines[lists.index(most)]}: {name} lists {len(most):,} "
            f"sentences, over the limit of {limits.MAX_COLUMNS}. Keep the first few."
        )
    return [[row[at] if at < len(row) else "" for row in lists] for at in range(len(most) or 1)]


def joined(table: Table, name: str) -> list[str]:
    """The column as one source a row: a list's tokens or sentences in order, or a chat's last turn."""
    if (lists := sentences_in(table, name)) is None:
        return table.columns[name]
    if _are_turns(table.columns[name]):
        return [turns[-1] if turns else "" for turns in lists]
    return [" ".join(pieces) for pieces in lists]


def _are_turns(cells: list[str]) -> bool:
    items = (item for cell in sample_of(cells) for item in items_of(cell) or ())
    return any(isinstance(item, dict) and not {"role", "from"}.isdisjoint(item) for item in items)


def items_of(cell: str) -> list[Any] | None:
    if not (cell := cell.strip()).startswith("["):
        return None
    for parse in (json.loads, _python_literal):
        try:
            items = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return items if isinstance(items, list) else None
    return None


def text_of(item: Any, depth: int = 0) -> str | None:
    """The words of a string, of a chat's turn or of that turn's parts. None for what has no words."""
    if item is None or isinstance(item, str):
        return item or ""
    if isinstance(item, dict) and depth < 3:
        return next((text_of(item[field], depth + 1) for field in _TEXT_FIELDS if field in item), None)
    if isinstance(item, list) and depth < 3:
        if not all(isinstance(part, str | dict) for part in item):
            return None
        parts = [text_of(part, depth + 1) for part in item]
        return " ".join(filter(None, parts)) if any(parts) else None
    return None


def _python_literal(cell: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about backslashes
        return ast.literal_eval(cell[: limits.MAX_CHARACTERS])


def _is_plural(name: str) -> bool:
    return not _SEVERAL.isdisjoint(numbered(name)[0].split())


def _are_tokens(lists: list[list[str]], table: Table, name: str, source: str) -> bool:
    """Tokens hold no spaces, and only together are as long as their source."""
    items = [item for row in lists[:200] for item in row]
    if any(" " in item.strip() for item in items) or max(map(len, lists)) < 2:
        return False
    if "token" in name.casefold() or (source in table.listed and not name.casefold().startswith("ref")):
        return True
    source_bytes = sum(len(cell.encode()) for cell in table.columns[source][:200]) / len(lists[:200])
    return not _is_plural(name) and 2 * len("".join(items).encode()) < source_bytes * len(items)
