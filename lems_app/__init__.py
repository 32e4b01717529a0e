"""LEMS Explorer. `import lems_app as lems` gives a function for each main job."""

import os
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

if TYPE_CHECKING:
    from lems_app.api import evaluate, export, open, study, train, train_filter
    from lems_app.experiments.inspection import inspect

__all__ = ["evaluate", "export", "inspect", "open", "study", "train", "train_filter"]

# Left alone, numba would keep what it compiles inside the installed packages.
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("lems-explorer", appauthor=False) / "numba"))


def __getattr__(name: str) -> Any:
    """Each is imported when it is first used, so that `lems --help` is instant."""
    if name not in __all__:
        raise AttributeError(f"lems_app has no {name}. It has {', '.join(__all__)}.")
    return resolve_name(f"lems_app.{'experiments.inspection' if name == 'inspect' else 'api'}:{name}")


def __dir__() -> list[str]:
    return __all__
