"""Carrying out a request from the terminal, and showing a job's progress there."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from lems_app.cli.output import print_json, say

if TYPE_CHECKING:
    from lems_app.experiments.request import Request
    from lems_app.jobs import Status
    from lems_app.store import Manifest, Store

Detach = Annotated[bool, typer.Option("--detach", help="Work in the background; `lems jobs` follows it.")]
_LOG_SECONDS = 20


def carry_out(store: "Store", request: "Request", detach: bool, as_json: bool = False) -> "Manifest | None":
    """The request's result, or None once a detached job has been started and announced."""
    from lems_app.jobs import submit
    from lems_app.jobs.worker import run_here

    if not detach:
        with progress_display() as show:
            return run_here(store, request, show)
    status = submit(store, request).status()
    if as_json:
        print_json({"job": status.id, "state": status.state})
    else:
        typer.echo(status.id)
    say(f"Follow it with `lems jobs follow {status.id}`." if status.active else f"{status.summary}.")
    return None


@contextmanager
def progress_display() -> Iterator[Callable[["Status"], None]]:
    """A bar on a terminal; in a log, a line now and then. Both go to standard error."""
    if not sys.stderr.isatty():
        yield _logger()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn

    columns = [
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    ]
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task("Starting", total=1, note="")
        # Short of 1, or rich would take the end of one step for the end of all.
        yield lambda status: bars.update(
            bar, description=status.task, completed=min(status.fraction, 0.999), note=_note(status)
        )


def _logger() -> Callable[["Status"], None]:
    seen: set[str] = set()
    said = time.monotonic()

    def show(status: "Status") -> None:
        nonlocal said
        if status.task not in seen:
            seen.add(status.task)
            said = time.monotonic()
            say(f"Starting on {status.device}" if status.task == "Starting" else status.task)
        elif status.state == "running" and time.monotonic() - said >= _LOG_SECONDS:
            said = time.monotonic()
            say(f"  {status.task}: {status.fraction:.0%}, {_note(status)}")

    return show


def _note(status: "Status") -> str:
    _, loss, dev_loss = status.curves.get(status.task, [(0, None, None)])[-1]
    losses = [
        f"{name} {value:.3f}" for name, value in {"loss": loss, "dev": dev_loss}.items() if value is not None
    ]
    return ", ".join(filter(None, [*losses, status.time_left, f"on {status.device}"]))
