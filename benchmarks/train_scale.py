"""Time and peak memory of a whole `lems train`, on Multi30k and on ten times as many pairs.

    python benchmarks/train_scale.py [--times 1 10] [--json]

Backbone and filters get one epoch each. The larger corpus repeats the pairs, each source with one word
swapped for another, so that few sentences are equal.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import timed_lems
from bitext import Corpus
from bitext.datasets import load_dataset

_SETTINGS = ["--set", "epochs=1", "--set", "filter_epochs=1", "--set", "filter_rounds=0", "--device", "cpu"]


def write(pairs: Corpus, times: int, path: Path) -> Path:
    rng = np.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        print("source", "target", sep="\t", file=file)
        for repeat in range(times):
            for source, target in pairs:
                words = source.split()
                if repeat:
                    other = pairs.sources[rng.integers(len(pairs))].split()
                    words[rng.integers(len(words))] = other[rng.integers(len(other))]
                print(" ".join(words), target, sep="\t", file=file)
    return path


def measure(times: int) -> dict[str, float]:
    data = load_dataset(["multi30k-en-fr"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train = write(data.train, times, folder / "train.tsv")
        dev, test = (write(data.splits[split], 1, folder / f"{split}.tsv") for split in ("dev", "test"))
        report, cost = timed_lems(
            ["train", train, "--dev", dev, "--test", test, *_SETTINGS], LEMS_HOME=str(folder / "home")
        )
    return {"pairs": sum(report["latent"]["cluster_sizes"])} | cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--json", action="store_true", help="print one line of JSON")
    arguments = parser.parse_args()
    print(json.dumps([measure(times) for times in arguments.times], indent=None if arguments.json else 2))


if __name__ == "__main__":
    main()
