"""The `lems` command. Its modules import anything heavy inside their functions, so that help is instant."""

import io
import os
import runpy
import sys
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from lems_app.bundled import BUNDLED
from lems_app.cli import data, inspect, jobs, predict, runs, study, traam, train
from lems_app.cli.output import say
from lems_app.failures import explain


class _Lems(TyperGroup):
    """Whatever the user can mend ends a command with one message, not a traceback."""

    def invoke(self, ctx: Any) -> Any:
        # Corpora are in every script, whatever the terminal's locale says.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            _exit("Stopped. Finished work is kept, and the same command takes it up again.", 130)
        except BrokenPipeError:
            _drop_output()
            _exit("Stopped: whatever was reading the output has closed it.", 141)
        except Exception as error:
            if not (message := explain(error)):
                raise
            try:
                sys.stdout.flush()
            except OSError:
                _drop_output()
            _exit(message, 1)
        return result


def _drop_output() -> None:
    """Python flushes standard output once more at exit, which would fail again, and loudly."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _exit(message: str, status: int) -> NoReturn:
    say(message)
    raise typer.Exit(status)


app = typer.Typer(
    cls=_Lems,
    help="See inside a sequence-to-sequence model: which filter handles a sentence, how many filters to use, "
    "which bilingual phrases behave alike, and where the model fails. Start with `lems app`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_EXPLORE, _TRAIN, _USE, _DATA, _KEEP = "Explore", "Train", "Use a model", "Data", "Runs and jobs"


@app.command(
    "app",
    rich_help_panel=_EXPLORE,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def serve(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free from 8501.")
    ] = None,
) -> None:
    """Open the app. Streamlit's own flags and STREAMLIT_* variables apply."""
    flags = [f"--server.port={port}"] if port else []
    # As `python -m streamlit`, in this process, so that a signal to `lems app` stops the server.
    sys.argv = ["streamlit", "run", str(BUNDLED / "app.py"), *flags, *context.args]
    runpy.run_module("streamlit", run_name="__main__")


for command in (inspect.inspect, inspect.slices, inspect.errors, inspect.report):
    app.command(rich_help_panel=_EXPLORE)(command)
app.command(rich_help_panel=_TRAIN)(train.train)
app.command(rich_help_panel=_TRAIN)(study.study)
app.command(rich_help_panel=_TRAIN)(train.train_filter)
app.command(rich_help_panel=_TRAIN)(runs.correct)
app.command(rich_help_panel=_TRAIN)(train.settings)
app.add_typer(traam.app, name="traam", rich_help_panel=_TRAIN)
app.command(rich_help_panel=_USE)(predict.predict)
app.command(rich_help_panel=_USE)(predict.evaluate)
app.command(rich_help_panel=_DATA)(predict.geo)
app.add_typer(data.app, name="data", rich_help_panel=_DATA)
app.add_typer(runs.app, name="runs", rich_help_panel=_KEEP)
app.add_typer(jobs.app, name="jobs", rich_help_panel=_KEEP)
app.command(rich_help_panel=_KEEP)(runs.export)
app.command("import", rich_help_panel=_KEEP)(runs.import_)


def main() -> None:
    app(prog_name="lems")
