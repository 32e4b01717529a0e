"""What commands print: tables for people, JSON for programs, and notes beside them."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import pandas as pd

    from lems_app.experiments.held_out import HeldOutScores

Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
# A terminal obeys control codes, and many programs end a line at the last two.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    """With its control codes spelt out, as JSON spells them."""
    return _CONTROLS.sub(lambda code: f"\\u{ord(code[0]):04x}", text)


def show(text: str = "") -> None:
    """A result, for people."""
    typer.echo(printable(text))


def say(message: str) -> None:
    """Notes and progress go to standard error, which leaves standard output to the result."""
    typer.echo(printable(message), err=True)


def json_line(record: Any) -> str:
    return printable(_encode(record))


def print_json(record: Any) -> None:
    typer.echo(json_line(record))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are shown as they are, never as markup, and are not cut short or wrapped in a pipe."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(Text(printable(heading)), overflow="fold") for heading in headings),
        box=box.SIMPLE_HEAD,
        show_edge=False,
    )
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=None if Console().is_terminal else 10_000)
    with console.capture() as drawn:  # Writing for itself, rich would exit without a word at a closed pipe.
        console.print(table)
    typer.echo(drawn.get(), nl=False)


def print_frame(table: "pd.DataFrame") -> None:
    from lems_app.figures.spreadsheets import shown_rows

    print_table([*table], shown_rows(table))


def write_table(table: "pd.DataFrame", caption: str, path: Path) -> None:
    from bitext.files import replacing
    from lems_app.figures.spreadsheets import csv_bytes, latex_bytes

    with replacing(path) as draft:
        draft.write_bytes(csv_bytes(table) if path.suffix.lower() == ".csv" else latex_bytes(table, caption))
    say(f"Wrote {path}.")


def print_scores(scores: dict[str, dict[str, float]]) -> None:
    """`scores` holds a column of metrics for each split."""
    from lems_analysis.metrics import METRICS

    if not scores:
        show("No pairs were held out, so there are no scores.")
        return
    show(" " * 20 + "".join(f"{split:>8}" for split in scores))
    for key, metric in METRICS.items():
        if cells := [f"{column[key]:>8.1f}" for column in scores.values() if key in column]:
            show(f"{metric.name:<20}{''.join(cells)}")


def print_unseen(scores: "HeldOutScores | None") -> None:
    if scores and scores.seen:
        show(scores.unseen_note)


def unseen_record(scores: "HeldOutScores | None") -> dict[str, Any]:
    """Where some sources are also in the training data, the scores on the others."""
    return {"unseen": scores.unseen | {"pairs": scores.pairs - scores.seen}} if scores and scores.seen else {}


def print_settings(config: type, wanted: Callable[[str], bool] = bool) -> None:
    for setting in (setting for setting in fields(config) if wanted(setting.name)):
        about, allowed = setting.metadata["about"], setting.metadata["allowed"]
        joiner = ", " if setting.metadata["kind"] is str else " to "
        values = joiner.join(map(str, allowed)) or (
            "true, false" if setting.metadata["kind"] is bool else "any text"
        )
        default = "from the data" if setting.default is None else str(setting.default).lower()
        show(f"{setting.name:<22}{about}\n{'':<22}{values}; default: {default or 'none'}")
