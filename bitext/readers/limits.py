"""How much a corpus may hold. It is read into memory, so anything larger is refused before it fills it."""

from collections.abc import Sequence
from pathlib import Path

from bitext.errors import InputError

MAX_BYTES = 2**30  # of one file, once unpacked
MAX_ROWS = 5_000_000
MAX_COLUMNS = 200
MAX_CHARACTERS = 100_000  # of one source or target
MAX_LINE = 10_000_000  # characters in one line of a table, with all its columns
MAX_SYSTEMS = 100
MAX_REFERENCES = 200
MAX_TEXT = 300_000_000  # characters in a test set's sources, references and outputs together
MAX_TOKENS = 1_000  # that a model reads or writes of one side; attention is quadratic in this


def too_large(path: Path) -> InputError:
    return InputError(
        f"{path.name} holds more than the limit of {MAX_BYTES / 2**20:,.0f} MiB once unpacked. "
        "Use a sample of it."
    )


def too_many_rows(path: Path) -> InputError:
    return InputError(f"{path.name} has more than the limit of {MAX_ROWS:,} rows. Use a sample of it.")


def too_many_columns(path: Path) -> InputError:
    return InputError(
        f"{path.name} has more than the limit of {MAX_COLUMNS} columns. Keep one pair to a row, "
        "and only the columns that you need."
    )


def check_line_lengths(text: str, path: Path) -> None:
    start = 0
    while len(text) - start > MAX_LINE:
        if (end := text.rfind("\n", start, start + MAX_LINE + 1)) < 0:
            line = text.count("\n", 0, start) + 1
            raise InputError(
                f"{path.name}, line {line}: over the limit of {MAX_LINE:,} characters in a line. "
                "Split it into sentences, or remove it."
            )
        start = end + 1


def check_lengths(cells: Sequence[str], file: str, unit: str, lines: Sequence[int]) -> None:
    if len(longest := max(cells, key=len, default="")) > MAX_CHARACTERS:
        raise InputError(
            f"{file}, {unit} {lines[cells.index(longest)]}: {len(longest):,} characters, "
            f"over the limit of {MAX_CHARACTERS:,}. Split it into sentences, or remove it."
        )


def check_counts(systems: int, references: int) -> None:
    for count, noun, limit in ((systems, "systems", MAX_SYSTEMS), (references, "references", MAX_REFERENCES)):
        if count > limit:
            raise InputError(f"There are {count:,} {noun}, over the limit of {limit}. Give fewer at a time.")


def check_text(characters: int) -> None:
    if characters > MAX_TEXT:
        raise InputError(
            f"The sources, references and outputs hold more than the limit of {MAX_TEXT:,} characters. "
            "Use a sample of the sentences, or fewer systems."
        )
