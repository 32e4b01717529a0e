"""Arguments and options of every command that reads a corpus."""

from typing import Annotated

import typer

_PANEL = "Reading your own files"

Data = Annotated[
    list[str],
    typer.Argument(metavar="DATA", help="A data set's name, one file, or two line-aligned files."),
]
Dev = Annotated[
    list[str] | None,
    typer.Option("--dev", metavar="FILE", help="Dev pairs. Give it twice for two line-aligned files."),
]
Test = Annotated[
    list[str] | None,
    typer.Option("--test", metavar="FILE", help="Test pairs. Give it twice for two line-aligned files."),
]
Limit = Annotated[
    int | None, typer.Option("--limit", min=1, help="Keep a seeded sample of this many training pairs.")
]
Source = Annotated[
    str | None,
    typer.Option(
        "--source", metavar="COLUMN", help="The source column's name or number.", rich_help_panel=_PANEL
    ),
]
Target = Annotated[
    str | None,
    typer.Option(
        "--target", metavar="COLUMN", help="The target column's name or number.", rich_help_panel=_PANEL
    ),
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header", help="Whether the first row names the columns.", rich_help_panel=_PANEL
    ),
]
Delimiter = Annotated[
    str | None,
    typer.Option(
        "--delimiter", help="tab, comma, semicolon, or the character itself.", rich_help_panel=_PANEL
    ),
]
Sheet = Annotated[
    str | None, typer.Option("--sheet", help="The worksheet's name or number.", rich_help_panel=_PANEL)
]
