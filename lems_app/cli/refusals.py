"""Whatever the user can mend ends a command with one message, not a traceback."""

import io
import os
import sys
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from lems_app.failures import explain


class PlainRefusals(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        # Corpora are in every script, whatever the terminal's locale says.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            _leave("Stopped. Finished work is kept, and the same command takes it up again.", 130)
        except BrokenPipeError:
            _drop_output()
            _leave("Stopped: whatever was reading the output has closed it.", 141)
        except Exception as error:
            if not (message := explain(error)):
                raise
            try:
                sys.stdout.flush()
            except OSError:
                _drop_output()
            _leave(message, 1)
        return result


def _drop_output() -> None:
    """Python flushes standard output once more at exit, which would fail again, and loudly."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _leave(message: str, status: int) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(status)
