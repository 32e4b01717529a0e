"""`lems geo`."""

import sys
from typing import Annotated

import typer

from lems_app.cli.output import Json, print_json, say

Facts = Annotated[str, typer.Argument(metavar="DATASET", help="geoquery, demo-geography or a fact file.")]


def geo(dataset: Facts, as_json: Json = False) -> None:
    """Answer each line of standard input, a logical form, from a data set's facts."""
    from bitext.datasets import load_facts
    from lems_core.geo import Geobase

    geobase = Geobase.from_text(load_facts(dataset, say))
    if sys.stdin.isatty():
        say("Type a form on each line, such as answer(A,largest(A,state(A))). Ctrl-D ends.")
    for line in sys.stdin.buffer:
        try:
            result = geobase.execute(line.decode("utf-8-sig"))
            answer, error = result.answer, result.error
        except UnicodeDecodeError:
            answer, error = None, "the line is not UTF-8"
        if as_json:
            print_json({"error": error} if answer is None else {"answer": answer})
        else:
            typer.echo(f"error: {error}" if answer is None else ", ".join(map(str, answer)) or "(none)")
