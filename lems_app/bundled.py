"""Where the app's scripts, its Streamlit settings and the demo runs are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package (see pyproject.toml); a checkout has them at its top.
BUNDLED = _PACKAGE / "app" if (_PACKAGE / "app").is_dir() else _PACKAGE.parent
