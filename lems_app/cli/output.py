"""What commands print: tables for people, JSON for programs, and notes beside them."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]

_encode = json.JSONEncoder(ensure_ascii=False).encode


def say(message: str) -> None:
    """Notes and progress go to standard error, which leaves standard output to the result."""
    typer.echo(message, err=True)


def json_line(record: Any) -> str:
    line = _encode(record)
    # Escaped, since many programs would end a line at these.
    for sign in "\x85\u2028\u2029":
        if sign in line:
            line = line.replace(sign, f"\\u{ord(sign):04x}")
    return line


def print_json(record: Any) -> None:
    typer.echo(json_line(record))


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
