"""Tables for people and JSON for programs, on standard output."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import typer


def print_json(record: Any) -> None:
    typer.echo(json.dumps(record, ensure_ascii=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are shown as they are, never as markup, and are not cut short or wrapped in a pipe."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD, show_edge=False
    )
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console(width=None if Console().is_terminal else 10_000)
    with console.capture() as drawn:  # Writing for itself, rich would exit without a word at a closed pipe.
        console.print(table)
    typer.echo(drawn.get(), nl=False)
