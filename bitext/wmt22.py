"""Two test sets of the WMT22 general task, with real systems' outputs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bitext.readers.forms import read_table
from bitext.readers.reading import DATA_SET, ReadOptions
from bitext.readers.table import Table
from bitext.readers.text import read_lines

_REFERENCES = ("A", "B")
_SYSTEMS = ("Online-W", "JDExploreAcademy", "OpenNMT", "PROMT")
_STEM = "wmt22/generaltest2022.en-de"

EN_ZH_FILES = ("wmt22/wmttest2022.en-zh.all.xml",)
EN_DE_FILES = (
    *EN_ZH_FILES,
    f"{_STEM}.src.en",
    *(f"{_STEM}.ref.{name}.de" for name in _REFERENCES),
    *(f"{_STEM}.hyp.{name}.de" for name in _SYSTEMS),
)


def english_chinese(paths: Sequence[Path]) -> Table:
    return read_table(paths[0], ReadOptions())


def english_german(paths: Sequence[Path]) -> Table:
    """Its text files name no documents. The Chinese set has the same ones, in another order."""
    references = [f"reference {name}" for name in _REFERENCES]
    columns = dict(zip(["source", *references, *_SYSTEMS], map(read_lines, paths[1:]), strict=True))
    chinese = english_chinese(paths)
    rows = _same_rows(columns["source"], chinese)
    columns |= {name: [chinese.columns[name][row] for row in rows] for name in ("document", "domain")}
    return Table(
        form=DATA_SET,
        columns=columns,
        lines=list(range(1, len(rows) + 1)),
        source="source",
        references=references,
        systems=list(_SYSTEMS),
    )


def _same_rows(sources: list[str], table: Table) -> list[int]:
    """Each source's row in `table`. A sentence may be in several documents, so whole ones are matched."""
    documents: defaultdict[str, list[int]] = defaultdict(list)
    for row, document in enumerate(table.columns["document"]):
        documents[document].append(row)
    left = {tuple(table.columns["source"][row] for row in rows): rows for rows in documents.values()}
    rows: list[int] = []
    while left:
        at = len(rows)
        rows += left.pop(max((text for text in left if tuple(sources[at : at + len(text)]) == text), key=len))
    return rows
