"""Where downloads, runs and jobs are kept."""

import os
from pathlib import Path

from platformdirs import user_data_path


def lems_home() -> Path:
    chosen = os.environ.get("LEMS_HOME")
    return (
        Path(chosen).expanduser().absolute() if chosen else user_data_path("lems-explorer", appauthor=False)
    )
