"""Jobs in the terminal: starting one, showing its progress, and `lems jobs`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Annotated

import typer

from bitext import InputError
from lems_app.cli.options import Detach
from lems_app.cli.output import Json, print_json, print_table, printable, say

if TYPE_CHECKING:
    from lems_app.experiments.request import Request
    from lems_app.jobs import Job, Status
    from lems_app.store import Manifest, Store

_LOG_SECONDS = 20
app = typer.Typer(help="List, follow, cancel and resume background jobs.")
Which = Annotated[
    str | None,
    typer.Argument(metavar="[JOB]", help="A name or id, or part of one. By default, the only one that fits."),
]


@app.callback(invoke_without_command=True)
def jobs(context: typer.Context, as_json: Json = False) -> None:
    if context.invoked_subcommand is None:
        list_jobs(as_json)


@app.command("list")
def list_jobs(as_json: Json = False) -> None:
    """Every job, newest first. `lems jobs` alone does the same."""
    listed = _statuses()
    if as_json:
        print_json([asdict(status) for status in listed])
    elif listed:
        rows = [(job.id, job.title, job.device, job.state, job.summary) for job in listed]
        print_table(["Id", "Job", "Device", "State", "Progress"], rows)
    else:
        say("There are no jobs. Start one in the app, or with `lems train DATA --detach`.")


@app.command()
def follow(job: Which = None, as_json: Json = False) -> None:
    """Show a job's progress until it ends. Ctrl-C leaves it running."""
    chosen = _choose(job, "follow", [status for status in _statuses() if status.active] or _statuses()[:1])
    try:
        with progress_display() as show:
            status = chosen.wait(show)
    except KeyboardInterrupt:
        say(f"The job goes on. `lems jobs cancel {chosen.id}` stops it.")
        raise typer.Exit(130) from None
    if as_json:
        print_json(asdict(status))
    if status.state != "done":
        raise InputError(f"{status.summary} To try again: `lems jobs resume {status.id}`.")
    say(f"{status.summary}: {status.result}.")


@app.command()
def cancel(job: Which = None) -> None:
    """Stop a job. It keeps its finished stages and its checkpoint."""
    chosen = _choose(job, "cancel", [status for status in _statuses() if status.active])
    chosen.cancel()
    say(chosen.wait().summary)


@app.command()
def resume(job: Which = None, detach: Detach = False, as_json: Json = False) -> None:
    """Take up a cancelled, failed or killed job from its last checkpoint."""
    chosen = _choose(job, "resume", [status for status in _statuses() if status.resumable])
    chosen.resume()
    if not detach:
        follow(chosen.id, as_json)
    elif as_json:
        print_json(asdict(chosen.status()))
    else:
        say(f"Follow it with `lems jobs follow {chosen.id}`.")


@app.command()
def clear() -> None:
    """Take every job that has ended off the list. Their runs stay."""
    ended = [status for status in _statuses() if not status.active]
    for status in ended:
        _choose(None, "clear", [status]).forget()
    say(f"Cleared {len(ended)} from the list.")


def _statuses() -> list["Status"]:
    """A finished job is listed by the name that its result has now."""
    from lems_app.jobs import statuses
    from lems_app.store import Store

    names = {manifest.id: manifest.name for manifest in Store().manifests()}
    return [replace(job, title=names.get(job.result or "", job.title)) for job in statuses(Store())]


def _choose(part: str | None, verb: str, fitting: list["Status"]) -> "Job":
    from lems_app.jobs import Job
    from lems_app.store import Store

    found = fitting
    if part:
        every = _statuses()
        exact = [status for status in every if part in (status.id, status.title)]
        named = exact or [status for status in every if part in status.id or part in status.title]
        found = [status for status in named if status.id in {each.id for each in fitting}] or named
    if not found:
        raise InputError(f"There is no job {part or f'to {verb}'}. `lems jobs` lists them.")
    if len(found) > 1:
        choices = ", ".join(f"{status.id} ({status.title})" for status in found)
        raise InputError(f"Say which job to {verb}: {choices}.")
    return Job(Store(), found[0].id)


@dataclass(frozen=True)
class JobRunner:
    """Runs the library's requests as jobs. The command ends as soon as a detached one has started."""

    detach: bool = False
    as_json: bool = False

    def say(self, message: str) -> None:
        say(message)

    def carry_out(self, store: "Store", request: "Request") -> "Manifest":
        from lems_app.jobs import statuses, submit
        from lems_app.jobs.worker import run_here

        earlier, name = store.get(request.id), getattr(request, "name", None)
        if name and earlier and earlier.name != name:
            say(f"This request already has a result, {earlier.name}, which takes the new name.")
        at_work = {status.title for status in statuses(store) if status.active and status.id != request.id}
        if name in at_work | store.names_besides(request.id):
            say(f"Another run or job is already called {name}, so this one's name gets a number.")
        if not self.detach:
            with progress_display() as show:
                return run_here(store, request, show)
        status = submit(store, request).status()
        if self.as_json:
            print_json({"job": status.id, "state": status.state})
        else:
            typer.echo(status.id)
        say(f"Follow it with `lems jobs follow {status.id}`." if status.active else f"{status.summary}.")
        raise typer.Exit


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
            bar, description=printable(status.task), completed=min(status.fraction, 0.999), note=_note(status)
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
