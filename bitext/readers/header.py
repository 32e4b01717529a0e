"""Rows of cells as a table: where the header is, what lies above it, and which rows do not fit it."""

from collections import Counter
from itertools import chain, islice
from pathlib import Path
from statistics import median

from bitext.readers import limits
from bitext.readers.contents import ADDRESSES, NUMBERS, TEXT, kind_of
from bitext.readers.names import LANGUAGE_OF, REFERENCE_WORDS, numbered, understand, with_role
from bitext.readers.reading import ReadOptions, Skipped
from bitext.readers.table import Rows, Table, column_names
from bitext.readers.text import clean, last_filled

HEAD = 200  # rows that a file's layout is judged by
_DEEPEST_HEADER = 12  # among the rows that hold anything
_LABEL_CHARACTERS = 24


def tabulate(rows: Rows, table: Table, path: Path, options: ReadOptions, stray_cells: float = 0.5) -> Table:
    """Fill `table`. With no header, a column must be in the share `stray_cells` of rows to count as one."""
    head = [(line, [cell.strip() for cell in narrowed(cells)]) for line, cells in islice(rows, HEAD)]
    at = find_header([glimpse(cells) for _, cells in head], options)
    header = [] if at is None else head[at][1]
    body = head if at is None else head[at + 1 :]
    table.preamble = [Skipped(line, Skipped.ABOVE) for line, _ in head[: at or 0]]
    if at is None and options.header is None:
        table.remarks.append("No header was found, so the first row is a pair. If it is not, use --header.")
    names = column_names(_fit([*map(clean, header)], [cells for _, cells in body if any(cells)], stray_cells))
    width = len(names)
    if width > limits.MAX_COLUMNS:
        raise limits.too_many_columns(path)

    flat: list[str] = []
    for line, cells in chain(body, rows):
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                table.faults[line] = f"more than {width} cells, so it is unclear which is which"
                cells = []
            cells = cells[:width] + [""] * (width - len(cells))
        if header and cells == header:
            table.faults[line] = "the header again"
            cells = [""] * width
        flat += cells
        table.lines.append(line)
        if len(table.lines) > limits.MAX_ROWS:
            raise limits.too_many_rows(path)
    table.columns = {name: flat[column::width] for column, name in enumerate(names)}
    return table


def narrowed(cells: list[str]) -> list[str]:
    """A row past the limit loses its empty last cells, or else is cut to one cell more than is allowed."""
    if len(cells) <= limits.MAX_COLUMNS:
        return cells
    if rest := "".join(cells[limits.MAX_COLUMNS :]).strip():
        return [*cells[: limits.MAX_COLUMNS], rest]
    return cells[: last_filled(cells[: limits.MAX_COLUMNS])]


def glimpse(cells: list[str]) -> list[str]:
    """As much of a row as it takes to tell names from sentences."""
    return [clean(cell.strip()[:200]) for cell in narrowed(cells)]


def find_header(head: list[list[str]], options: ReadOptions) -> int | None:
    """Which of a file's first rows names its columns."""
    if options.header is False:
        return None
    filled = [at for at, cells in enumerate(head) if any(cells)]
    candidates = [at for at in filled[:_DEEPEST_HEADER] if sum(map(bool, head[at])) > 1]
    if not candidates:
        return None
    first = candidates[0]
    flagged = {str(name).casefold() for name in (options.source, options.target) if name is not None}
    asked = [{name for name in flagged if not name.isdecimal()}, set(map(str.casefold, options.prefer))]
    for at in candidates:
        if any(names and names <= set(map(str.casefold, head[at])) for names in asked):
            return at
    head = _without_codes(head)
    # Lower down, a word list may well pair two such names, so more is asked of a row there.
    for names_sides in (_names_roles, _names_languages):
        for at in candidates:
            set_apart = at == first or not any(head[at - 1]) or _are_sentences(head[at + 1 :])
            if names_sides(head[at]) and (set_apart or _names_roles(head[at], surest=True)):
                return at
    return first if options.header or _labels(head[first], head[first + 1 :]) else None


def _without_codes(head: list[list[str]]) -> list[list[str]]:
    """`eng`, `deu` name no columns where each row gives its own languages before its sentences."""
    rows = [cells for cells in head if len(cells) > 2][1:]
    coded = {
        column
        for column, cells in enumerate(zip(*rows[:20], strict=False))
        if all(understand(cell).language for cell in cells)
    }
    if not coded or 2 * len(rows) < len(head) - 1:
        return head
    return [
        ["-" if at in coded and understand(c).language else c for at, c in enumerate(row)] for row in head
    ]


def _names_roles(cells: list[str], surest: bool = False) -> bool:
    names = [understand(cell) for cell in cells]
    if surest:
        return {"source", "target"} <= {name.role for name in names}
    stems = Counter(stem for stem, number in set(map(numbered, cells)) if number and len(cells) > 2)
    if any(count > 1 and (stem in REFERENCE_WORDS or stem in LANGUAGE_OF) for stem, count in stems.items()):
        return True
    return any(source != target for source in with_role(names, 0) for target in with_role(names, 1))


def _names_languages(cells: list[str]) -> bool:
    """`It`, `Es` are words, though `it`, `es` may be codes."""
    named = [cell for cell in cells if len(cell) > 3 or not cell.istitle() or "En" in cells or "Eng" in cells]
    return len({understand(cell).language for cell in named} - {""}) > 1


def _are_sentences(rows: list[list[str]]) -> bool:
    lengths = [max(map(len, cells)) for cells in rows if any(cells)]
    return bool(lengths) and median(lengths) > _LABEL_CHARACTERS * 2 / 3


def _labels(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a first row that does not name both sides is a header all the same."""
    filled = [cell for cell in cells if cell]
    if filled == [str(number) for number in range(len(filled))]:  # pandas' names for unnamed columns
        return True
    if any(len(cell) > _LABEL_CHARACTERS or cell.endswith(("?", "!")) for cell in filled):
        return False
    rows = [row for row in below if any(row)]
    if len(cells) > 2 and len(rows) > 2:
        if not cells[0].isdecimal() and all(row[0].isdecimal() for row in rows):
            return True
        for cell, column in zip(cells, zip(*rows, strict=False), strict=False):
            named = len(cell) > 4 and kind_of(cell) == TEXT  # and is no `NA` or `None`
            if named and {*map(kind_of, column)} in ({NUMBERS}, {ADDRESSES}):
                return True
    # "English", "Englisch" is a pair.
    names = zip(filled, map(understand, filled), strict=True)
    meanings = {(name.language, name.role) if name.language else cell.casefold() for cell, name in names}
    if len(meanings) < len(filled):
        return False
    known = _known_names(cells)
    telling = [
        cell for cell in known if " " not in cell and (len(cells) > 2 or not understand(cell).bookkeeping)
    ]
    if telling and _are_sentences(rows):
        return True
    # So is "sentence 1", "phrase 1" above "sentence 2", "phrase 2".
    return known == filled and min(map(len, known)) > 1 and not (rows and _known_names(rows[0]))


def _known_names(cells: list[str]) -> list[str]:
    return [
        cell
        for cell, name in zip(cells, map(understand, cells), strict=True)
        if name.role or name.generic or (name.language and len(cell) > 3) or name.bookkeeping
    ]


def _fit(header: list[str], body: list[list[str]], stray_cells: float) -> list[str]:
    """The header, with an empty name for each further column that the rows agree on."""
    widths = Counter(max(at for at, cell in enumerate(cells) if cell) + 1 for cells in body)
    if not header:
        ranked = sorted(map(len, body), reverse=True)
        usual = ranked[min(max(1, int(stray_cells * len(ranked))), len(ranked) - 1)] if ranked else 0
        return [""] * max(usual, 2 if 2 * widths[1] <= len(body) else 1)
    further = min(widths, default=0) - len(header)
    if further <= 0 or len(widths) > 1 or len(body) < 2:
        return header
    # R names every column but the first, which numbers the rows.
    numbered = further == 1 and all(cells[0].isdecimal() for cells in body)
    return ["", *header] if numbered else header + [""] * further
