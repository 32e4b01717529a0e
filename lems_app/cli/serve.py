"""`lems app`."""

from typing import Annotated

import typer

from lems_app.bundled import BUNDLED


def serve(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free from 8501.")
    ] = None,
) -> None:
    """Open the app. Streamlit's own flags and STREAMLIT_* variables apply."""
    import runpy
    import sys

    flags = [f"--server.port={port}"] if port else []
    # As `python -m streamlit`, in this process, so that a signal to `lems app` stops the server.
    sys.argv = ["streamlit", "run", str(BUNDLED / "app.py"), *flags, *context.args]
    runpy.run_module("streamlit", run_name="__main__")
