"""XLIFF 1.2 and 2.0: a row for each segment."""

from collections.abc import Iterator
from pathlib import Path

from bitext.readers.markup import Element, check_count, elements, name_of, words_of
from bitext.readers.table import Table

_UNTRANSLATED = ("new", "needs-translation", "initial")


def read_xliff(text: str, path: Path) -> Table:
    check_count(text, path, "source")
    table = Table(form="XLIFF", source="source", references=["target"]).fill(_rows(text, path), path)
    if len(set(table.columns.get("file", ()))) == 1:
        del table.columns["file"]
    return table


def _rows(text: str, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    for unit in elements(text, path, "trans-unit", "unit"):
        file: Element = next(unit.iterancestors("{*}file"), {})
        locked = any(node.get("translate") == "no" for node in (unit, *unit.iterancestors()))
        for source, target, state in _segments(unit):
            original, translation = (words_of(side) if side is not None else "" for side in (source, target))
            # Tools fill a target that is still to do with its source.
            if translation == original and (locked or state in _UNTRANSLATED):
                translation = ""
            cells = {"source": original, "target": translation, "file": file.get("original", "")}
            yield (unit if source is None else source).sourceline, cells


def _segments(unit: Element) -> Iterator[tuple[Element, Element, str]]:
    if name_of(unit) == "unit":
        for segment in unit.iterchildren("{*}segment"):
            yield segment.find("{*}source"), segment.find("{*}target"), segment.get("state", "")
        return
    target = unit.find("{*}target")
    state = "" if target is None else target.get("state", "")
    sources, targets = _marked(unit.find("{*}seg-source")), _marked(target)
    if sources and targets:
        yield from ((source, targets.get(mark), state) for mark, source in sources.items())
    else:
        yield unit.find("{*}source"), target, state


def _marked(side: Element) -> dict[str, Element]:
    """XLIFF 1.2 marks the sentences of a paragraph."""
    marks = () if side is None else side.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}
