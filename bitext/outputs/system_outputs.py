"""Sources, references and outputs, and what must hold of them wherever they come from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bitext.errors import InputError
from bitext.outputs.parts import Part, check_parts


@dataclass(frozen=True, kw_only=True)
class SystemOutputs:
    """Making one raises InputError unless every list holds a string for each source."""

    name: str  # of the test set
    sources: list[str]
    references: list[list[str]] = field(default_factory=list)  # one list for each; a cell may be empty
    systems: dict[str, list[str]]
    columns: dict[str, list[str]] = field(default_factory=dict)  # `document`, `domain`, scores as text

    def __post_init__(self) -> None:
        if not self.systems:
            raise InputError("There are no outputs. Give at least one system's, under its name.")
        if any(not isinstance(name, str) or not name.strip() for name in (*self.systems, *self.columns)):
            raise InputError("A system or a column has no name. Give each a name, as text.")
        source = _part("the list of sources", self.sources)
        references = [_part(f"Reference {number}", cells) for number, cells in enumerate(self.references, 1)]
        systems = [_part(f"System {name}", cells) for name, cells in self.systems.items()]
        columns = [_part(f"Column {name}", cells) for name, cells in self.columns.items()]
        check_parts(source, references + systems, columns)

    def __len__(self) -> int:
        return len(self.sources)


def _part(label: str, cells: Sequence[str]) -> Part:
    if isinstance(cells, str):
        raise InputError(f"{label} is one string. Give a list, with a string for each sentence.")
    for row, cell in enumerate(cells):
        if not isinstance(cell, str):
            raise InputError(f'{label}, row {row}: {cell!r:.40} is not text. Give a string, or "" for none.')
    return Part(label, list(cells), range(len(cells)), "row")
