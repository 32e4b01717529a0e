"""`lems jobs`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from bitext import InputError
from lems_app.cli.output import Json, print_json, print_table, say
from lems_app.cli.running import Detach, progress_display

if TYPE_CHECKING:
    from lems_app.jobs import Job, Status

app = typer.Typer(help="List, follow, cancel and resume background jobs.")
Which = Annotated[
    str | None,
    typer.Argument(metavar="[JOB]", help="A job's id, or enough of it. By default, the only one that fits."),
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
        _job(status).forget()
    say(f"Cleared {len(ended)} from the list.")


def _statuses() -> list["Status"]:
    from lems_app.jobs import statuses
    from lems_app.store import Store

    return statuses(Store())


def _job(status: "Status") -> "Job":
    from lems_app.jobs import Job
    from lems_app.store import Store

    return Job(Store(), status.id)


def _choose(part: str | None, verb: str, fitting: list["Status"]) -> "Job":
    found = [status for status in _statuses() if part in status.id] if part else fitting
    if not found:
        raise InputError(f"There is no job {part or f'to {verb}'}. `lems jobs` lists them.")
    if len(found) > 1:
        raise InputError(f"Say which job to {verb}: {', '.join(status.id for status in found)}.")
    return _job(found[0])
