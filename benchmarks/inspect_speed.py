"""From files to a report: beside compare-mt on WMT22, and alone as the test set grows.

python -m benchmarks.inspect_speed peer [--systems 4] | scale [--sentences 10000 100000]
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.commands import timed_lems
from benchmarks.peers import peer_python
from bitext.outputs import read_outputs


def ours(folder: Path, systems: list[str], *more: str) -> dict[str, dict[str, float]]:
    """A fresh store, so that nothing is cached."""
    home = str(folder / "home")
    named = [f"--system={name}={folder / name}" for name in systems]
    command = ["inspect", folder / "source", "--ref", folder / "reference", *named, *more]
    made, inspecting = timed_lems([*command, "--report", folder / "report.html"], LEMS_HOME=home)
    _, again = timed_lems(["report", made["run"], folder / "again.html"], LEMS_HOME=home)
    return {"lems inspect --report": inspecting, "lems report, once stored": again}


def theirs(folder: Path, systems: list[str]) -> dict[str, float]:
    """Its default reports, with a bootstrap test of BLEU. It takes one reference, and forgets to need six."""
    program = peer_python("compare-mt", ["compare-mt==0.2.10", "six"]).with_name("compare-mt")
    tests = ["--compare_scores", "score_type=bleu,bootstrap=1000,prob_thresh=0.05"]
    files = [str(folder / name) for name in ("reference", *systems)]
    start, before = time.perf_counter(), os.times()
    subprocess.run(
        [program, *files, "--output_directory", folder / "theirs", *tests], check=True, capture_output=True
    )
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return {"seconds": round(time.perf_counter() - start, 1), "cpu_seconds": round(cpu, 1)}


def spliced(first: str, second: str) -> str:
    start, end = first.split(), second.split()
    return " ".join(start[: len(start) // 2] + end[len(end) // 2 :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["peer", "scale"])
    parser.add_argument("--systems", type=int, default=4)
    parser.add_argument("--sentences", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    data, random = read_outputs("wmt22-en-de"), np.random.default_rng(0)
    systems = list(data.systems)[: arguments.systems if arguments.what == "peer" else 2]
    sides = {"source": data.sources, "reference": data.references[0]} | {
        name: data.systems[name] for name in systems
    }
    for count in [len(data)] if arguments.what == "peer" else arguments.sentences:
        lines = sides
        if arguments.what == "scale":
            # Halves of two sentences are joined, so that lines seldom repeat, and keep their length.
            pairs = random.integers(len(data), size=(count, 2))
            lines = {name: [spliced(texts[a], texts[b]) for a, b in pairs] for name, texts in sides.items()}
            lines["document"] = [f"doc{row // 10}" for row in range(count)]
        with TemporaryDirectory() as made:
            folder = Path(made)
            for name, texts in lines.items():
                (folder / name).write_text("".join(f"{text}\n" for text in texts), "utf-8")
            found = ours(
                folder, systems, *[f"--column=document={folder / 'document'}"] * ("document" in lines)
            )
            if arguments.what == "peer":
                found["compare-mt"] = theirs(folder, systems)
        print(json.dumps({"sentences": count, "systems": len(systems)} | found), flush=True)


if __name__ == "__main__":
    main()
