"""Which of a table's columns are the source and the target."""

from itertools import pairwise
from pathlib import Path

from bitext.errors import InputError
from bitext.readers.header import HEAD
from bitext.readers.names import ROLES, Name, understand, with_role
from bitext.readers.reading import ReadOptions
from bitext.wording import listed

_HOW = "Choose the columns with --source and --target."


def choose_sides(columns: dict[str, list[str]], path: Path, options: ReadOptions) -> tuple[str, str]:
    titles = list(columns)
    source, target = (
        None if flag is None else named_column(flag, titles, path)
        for flag in (options.source, options.target)
    )
    if source is None or target is None:
        found = _preferred(titles, options) or _found(columns)
        if source is None:
            source = next((column for column in found if column != target), None)
        if target is None:
            target = next((column for column in [*found[1:2], *found] if column != source), None)
    if source is None or target is None:
        raise InputError(
            f"{path.name} has no two columns that look like a source and a target: "
            f"it has {listed(titles)}. {_HOW} If these are a pair and not names, use --no-header."
        )
    if source == target:
        raise InputError(f"The source and the target are both {titles[source]}. {_HOW}")
    return titles[source], titles[target]


def named_column(flag: str | int, titles: list[str], path: Path) -> int:
    if (column := find_column(flag, titles)) is None:
        raise InputError(
            f"{path.name} has no column {str(flag).strip()!r}. It has {listed(titles)}. "
            "Give one of these names, or a number from 1."
        )
    return column


def find_column(flag: str | int, titles: list[str]) -> int | None:
    """By its number from 1, or by its name."""
    wanted = str(flag).strip()
    if wanted.isdecimal() and 1 <= int(wanted) <= len(titles):
        return int(wanted) - 1
    return _titled(wanted, titles)


def _titled(wanted: str, titles: list[str]) -> int | None:
    if wanted in titles:
        return titles.index(wanted)
    folded = wanted.casefold()
    spellings = (folded, folded.removeprefix("translation."))
    return next((column for column, title in enumerate(titles) if title.casefold() in spellings), None)


def _preferred(titles: list[str], options: ReadOptions) -> list[int]:
    found = [column for name in options.prefer if (column := _titled(name, titles)) is not None]
    return found if len(set(found)) == 2 else []


def _found(columns: dict[str, list[str]]) -> list[int]:
    """The likeliest source and target; fewer, if the table has no two columns of text."""
    heads = [[cell for cell in cells[:HEAD] if cell.strip()] for cells in columns.values()]
    names = [_in_view_of(understand(title), head) for title, head in zip(columns, heads, strict=True)]
    sizes = [sum(map(len, head)) for head in heads]
    for sources, targets in ROLES:
        # Beside `source_text`, a column `source` holds a language or a provenance.
        sides = [
            max(
                (at for at, name in enumerate(names) if name.role in words), key=sizes.__getitem__, default=-1
            )
            for words in (sources, targets)
        ]
        if -1 not in sides and sides[0] != sides[1]:
            return sides
    languages = [column for column, name in enumerate(names) if name.language]
    # `id` and `no` are also the codes of Indonesian and Norwegian.
    languages = [at for at in languages if not names[at].bookkeeping or len(names) == 2]
    if len(languages) > 1:
        return languages[:2]
    text = [at for at, name in enumerate(names) if not name.bookkeeping and any(columns[[*columns][at]])]
    if text and _counts_rows(heads[text[0]]):
        worded = [at for at in text if not all(cell.strip().isdecimal() for cell in heads[at])]
        text = worded if len(worded) > 1 else text
    target = with_role(names, 1)[:1]
    known_first = sorted(text, key=lambda at: not (names[at].language or names[at].generic))
    source = [at for at in [*with_role(names, 0), *(known_first if target else text)] if [at] != target][:1]
    return (source + target + [at for at in text if at not in source + target])[:2] if source else []


def _in_view_of(name: Name, head: list[str]) -> Name:
    if name.language and name.bookkeeping and sum(" " in cell.strip() for cell in head) > len(head) / 2:
        return Name(language=name.language)
    return name


def _counts_rows(head: list[str]) -> bool:
    if len(head) < 2 or not all(cell.strip().isdecimal() and len(cell) < 20 for cell in head):
        return False
    return all(int(above) <= int(below) for above, below in pairwise(head))
