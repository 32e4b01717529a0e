"""Other people's programs, each in an environment of its own under .peers/."""

import subprocess
import sys
import venv
from pathlib import Path

PEERS = Path(__file__).resolve().parent.parent / ".peers"


def peer_python(name: str, *installs: list[str]) -> Path:
    """The environment's interpreter, after one `pip install` for each list of arguments."""
    folder = PEERS / name
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not (folder / "installed").exists():
        print(f"Installing {name} into {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        for arguments in installs:
            subprocess.run(
                [python, "-m", "pip", "install", "--quiet", *arguments], stdout=sys.stderr, check=True
            )
        (folder / "installed").touch()
    return python
