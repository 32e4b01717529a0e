"""Alignment error and time of `lems traam align`, beside eflomal's two directions intersected.

    python benchmarks/align.py [--corpus hansards] [--xl-wa FOLDER] [--pairs 2000] [--json]

The first run installs eflomal under .peers/, which needs a C compiler.

XL-WA (Martelli et al., 2023; CC BY-NC-SA 4.0) is not downloaded. From SapienzaNLP/XL-WA, save columns 1 and 2
of a language's test, dev and train files, in that order and in lower case, as en-XX.tsv, and column 3 of its
test file as en-XX.gold.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.commands import print_rows
from benchmarks.peers import peer_python
from bitext import Corpus
from bitext.datasets import Links, gold_links, load_pairs, word_list
from traam_core.gold_links import alignment_scores, read_gold

# The defaults were chosen on this many of Hansards' gold pairs; the others are reported apart.
TUNED_ON = 150

Gold = list[tuple[Links, Links]]
Aligner = Callable[[Path], list[Links]]


@dataclass(frozen=True)
class Task:
    corpus: Corpus
    gold: Gold  # the sure links, and the sure or possible ones, of the first pairs
    incomplete: bool = False  # only the source words that have a gold link are judged
    tuned_on: int = 0


def read_links(line: str) -> Links:
    return {(int(i), int(j)) for i, j in (link.split("-") for link in line.split())}


def error_rate(found: Sequence[Links], gold: Gold) -> float:
    return alignment_scores(found, gold)["error_rate"]


def hansards() -> Task:
    return Task(load_pairs(["hansards"]).corpus, gold_links("hansards"), tuned_on=TUNED_ON)


def mirrored(task: Task) -> Task:
    """The target backwards and in another script, so that neither order nor spelling gives a link away."""
    targets = [target.split() for target in task.corpus.targets]
    texts = [
        " ".join("".join(chr(0x4E00 + ord(c)) for c in word) for word in words[::-1]) for words in targets
    ]

    def flipped(links: Links, row: int) -> Links:
        return {(i, len(targets[row]) - 1 - j) for i, j in links}

    gold = [(flipped(sure, row), flipped(possible, row)) for row, (sure, possible) in enumerate(task.gold)]
    return replace(task, corpus=Corpus(task.corpus.sources, texts), gold=gold)


def blocks_world() -> Task:
    corpus = load_pairs(["blocks-world"]).corpus
    return Task(corpus, [(links, links) for links in map(read_links, corpus.columns["links"])])


def telugu() -> Task:
    """It has no gold links. The word list, which neither aligner is given, stands in for them."""
    corpus = load_pairs(["telugu"]).corpus
    known = {(source, word) for source, target in word_list("telugu") for word in target.lower().split()}
    listed = [
        {
            (i, j)
            for i, left in enumerate(source.split())
            for j, right in enumerate(target.lower().split())
            if right.isalpha() and (left, right) in known
        }
        for source, target in corpus
    ]
    return Task(corpus, [(links, links) for links in listed], incomplete=True)


def xl_wa(folder: Path, language: str) -> Task:
    """The defaults were chosen on the first half of its gold pairs."""
    gold = read_gold((folder / f"en-{language}.gold").read_text().splitlines(), language)
    corpus = load_pairs([str(folder / f"en-{language}.tsv")]).corpus
    return Task(corpus, list(gold), tuned_on=len(gold) // 2)


TASKS: dict[str, Callable[[], Task]] = {
    "hansards": hansards,
    "hansards-mirrored": lambda: mirrored(hansards()),
    "blocks-world": blocks_world,
    "telugu": telugu,
}


def ours(folder: Path) -> list[Links]:
    files = [str(folder / name) for name in ("a.src", "a.tgt")]
    command = [sys.executable, "-m", "lems_app.cli", "traam", "align", *files]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout
    return list(map(read_links, printed.splitlines()))


def eflomal(program: Path, folder: Path) -> list[Links]:
    files = {"-s": "a.src", "-t": "a.tgt", "-f": "forward", "-r": "reverse"}
    arguments = [part for flag, name in files.items() for part in (flag, str(folder / name))]
    subprocess.run([program, "--overwrite", *arguments], check=True, stdout=sys.stderr)
    forward, reverse = ((folder / name).read_text().splitlines() for name in ("forward", "reverse"))
    return [read_links(one) & read_links(other) for one, other in zip(forward, reverse, strict=True)]


def measure(aligner: Aligner, task: Task, folder: Path) -> dict[str, float]:
    before = os.times()
    found = aligner(folder)
    *_, user, system, elapsed = (now - then for now, then in zip(os.times(), before, strict=True))
    figures = {"seconds": elapsed, "cpu_seconds": user + system}
    if task.incomplete:
        judged = [{i for i, _ in sure} for sure, _ in task.gold]
        found = [
            {link for link in links if link[0] in words} for links, words in zip(found, judged, strict=True)
        ]
    figures["aer"] = error_rate(found, task.gold)
    if task.tuned_on:
        figures["aer_outside_tuning"] = error_rate(found[task.tuned_on :], task.gold[task.tuned_on :])
    return figures


def compare(
    tasks: dict[str, Callable[[], Task]], pairs: int | None, folder: Path
) -> Iterator[dict[str, Any]]:
    program = peer_python("eflomal", ["eflomal==2.0.0"]).with_name("eflomal-align")
    aligners: dict[str, Aligner] = {"lems": ours, "eflomal": partial(eflomal, program)}
    for number, corpus in enumerate(tasks):
        task = tasks[corpus]()
        task = replace(task, gold=task.gold[:pairs])
        for file, lines in {"a.src": task.corpus.sources, "a.tgt": task.corpus.targets}.items():
            (folder / file).write_text("\n".join(lines[:pairs]) + "\n", encoding="utf-8")
        for tool, aligner in (aligners if number else {"lems, compiling": ours} | aligners).items():
            yield {"corpus": corpus, "aligner": tool, **measure(aligner, task, folder)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", choices=TASKS, action="append", help="by default, all of them")
    parser.add_argument(
        "--xl-wa", type=Path, metavar="FOLDER", help="add each en-XX.tsv that has an en-XX.gold"
    )
    parser.add_argument("--pairs", type=int, help="keep only the first pairs")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    tasks = {name: TASKS[name] for name in options.corpus or TASKS}
    for path in sorted(options.xl_wa.glob("en-*.gold")) if options.xl_wa else ():
        tasks[f"xl-wa-{path.stem}"] = partial(xl_wa, options.xl_wa, path.stem[3:])
    with tempfile.TemporaryDirectory() as folder:
        print_rows(compare(tasks, options.pairs, Path(folder)), 2, options.json)


if __name__ == "__main__":
    main()
