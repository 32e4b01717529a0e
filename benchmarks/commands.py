"""Measuring what a process costs."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import psutil


def timed_lems(arguments: Sequence[object], **environment: str) -> tuple[Any, dict[str, float]]:
    """The command's JSON, and its time and peak memory."""
    command = [sys.executable, "-m", "lems_app.cli", *map(str, arguments), "--json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as child:
        assert child.stdout
        report = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    return report, {
        "seconds": round(time.perf_counter() - start, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }


def print_rows(rows: Iterable[dict[str, Any]], places: int, as_json: bool) -> None:
    """A line for each row as it is measured, or one JSON list at the end."""
    rounded = (
        {key: round(x, places) if isinstance(x, float) else x for key, x in row.items()} for row in rows
    )
    if as_json:
        print(json.dumps(list(rounded)))
        return
    for row in rounded:
        print(", ".join(f"{key}: {value}" for key, value in row.items()), flush=True)


def peak_megabytes(pid: int) -> int:
    """Of a living process. Unlike `ru_maxrss`, it does not start from the peak of a large parent.

    Only Linux keeps another process's peak; elsewhere this is the memory now in use.
    """
    if psutil.LINUX:
        return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024
    return psutil.Process(pid).memory_info().rss // 2**20
