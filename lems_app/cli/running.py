"""Carrying out a request from the terminal."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lems_app.experiments.request import Request
    from lems_app.store import Manifest, Store

Detach = Annotated[bool, typer.Option("--detach", help="Work in the background; `lems jobs` follows it.")]


def carry_out(store: "Store", request: "Request", detach: bool, as_json: bool = False) -> "Manifest | None":
    from fitting import Monitor

    with store.in_use():
        return request.run(store, Monitor())
