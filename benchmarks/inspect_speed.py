"""From files to a report: beside compare-mt on WMT22, and alone as the test set grows. And a check.

python -m benchmarks.inspect_speed peer [--systems 4] | check | scale [--sentences 10000 100000] | documents
"""

import argparse
import json
import os
import subprocess
import sys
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
    return timed([program, *files, "--output_directory", folder / "theirs", *tests])


def checks(folder: Path, systems: list[str]) -> dict[str, dict[str, float]]:
    """A check against a baseline, and sacreBLEU's paired bootstrap: each one's median of five, in turn."""
    source, reference, *files = (folder / name for name in ("source", "reference", *systems))
    inspect = [
        "inspect",
        source,
        "--ref",
        reference,
        *(f"--system={file}" for file in files),
        "--baseline",
        systems[0],
    ]
    sacrebleu: list[str | Path] = [
        sys.executable,
        "-m",
        "sacrebleu",
        reference,
        "-i",
        *files,
        "-m",
        "bleu",
        "chrf",
        "--paired-bs",
        "-f",
        "text",
    ]
    trials = [
        (timed_lems(inspect, LEMS_HOME=str(folder / f"home-{trial}"))[1], timed(sacrebleu))
        for trial in range(5)
    ]
    medians = (sorted(side, key=lambda times: times["seconds"])[2] for side in zip(*trials, strict=True))
    return dict(zip(["lems inspect --baseline", "sacrebleu --paired-bs"], medians, strict=True))


def timed(command: list[str | Path]) -> dict[str, float]:
    start, before = time.perf_counter(), os.times()
    subprocess.run(command, check=True, capture_output=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return {"seconds": round(time.perf_counter() - start, 1), "cpu_seconds": round(cpu, 1)}


def spliced(first: str, second: str) -> str:
    start, end = first.split(), second.split()
    return " ".join(start[: len(start) // 2] + end[len(end) // 2 :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["peer", "check", "scale", "documents"])
    parser.add_argument("--systems", type=int, default=4)
    parser.add_argument("--sentences", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    data, random = read_outputs("wmt22-en-de"), np.random.default_rng(0)
    systems = list(data.systems)[: arguments.systems if arguments.what == "peer" else 2]
    sides = {"source": data.sources, "reference": [text or "" for text in data.references[0]]}
    sides |= {name: data.systems[name] for name in systems}
    for count in {"peer": [len(data)], "check": [2_000], "scale": arguments.sentences, "documents": [200]}[
        arguments.what
    ]:
        lines, flags = {name: texts[:count] for name, texts in sides.items()}, []
        if arguments.what == "scale":
            # Halves of two sentences are joined, so that lines seldom repeat, and keep their length.
            pairs = random.integers(len(data), size=(count, 2))
            lines = {name: [spliced(texts[a], texts[b]) for a, b in pairs] for name, texts in sides.items()}
            lines["document"] = [f"doc{row // 10}" for row in range(count)]
        if arguments.what == "documents":  # of about 5,000 words
            drawn = random.integers(len(data), size=(count, 300))
            lines = {
                name: [" ".join(texts[row] for row in rows) for rows in drawn]
                for name, texts in sides.items()
            }
        with TemporaryDirectory() as made:
            folder = Path(made)
            for name, texts in lines.items():
                (folder / name).write_text("".join(f"{text}\n" for text in texts), "utf-8")
            if "document" in lines:
                flags.append(f"--column=document={folder / 'document'}")
            found = checks(folder, systems) if arguments.what == "check" else ours(folder, systems, *flags)
            if arguments.what == "peer":
                found["compare-mt"] = theirs(folder, systems)
        print(json.dumps({"sentences": count, "systems": len(systems)} | found), flush=True)


if __name__ == "__main__":
    main()
