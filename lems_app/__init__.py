"""The application: stored runs, experiments, jobs, figures, the command line and the pages."""

import os

from platformdirs import user_cache_path

# Left alone, numba would keep what it compiles inside the installed packages.
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("lems-explorer", appauthor=False) / "numba"))
