"""Time and peak memory of `lems data check`, at two sizes of corpus and in each form.

    python benchmarks/read_scale.py [--pairs 100000 1000000] [--forms tsv csv] [--json]

The pairs are made up: about 18 words a side, drawn by Zipf's law from 200,000, with accents in the targets.
"""

import argparse
import csv
import gzip
import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.commands import timed_lems

FORMS = ["tsv", "csv", "jsonl", "parquet", "aligned", "xlsx"]
_VOCABULARY = 200_000


def made_up_pairs(count: int) -> Iterator[tuple[str, str]]:
    rng = np.random.default_rng(0)
    vocabularies = [
        ["".join(word[: rng.integers(2, 9)]) for word in rng.choice(list(letters), (_VOCABULARY, 8)).tolist()]
        for letters in ("abcdefghijklmnopqrstuvwxyz", "abcdefghijlmnopqrstuvéèàœ")
    ]
    for length in rng.integers(4, 33, count):
        ranks = (_VOCABULARY ** rng.random(length)).astype(int).tolist()
        source, target = ([words[rank] for rank in ranks] for words in vocabularies)
        yield f"{source[0].title()}, {' '.join(source[1:])}.", f"{' '.join(target).capitalize()}."


def write(form: str, count: int, folder: Path) -> list[Path]:
    path, pairs = folder / f"pairs.{form}", made_up_pairs(count)
    if form == "aligned":
        paths = [folder / "pairs.en.gz", folder / "pairs.fr.gz"]
        for side, sentences in zip(paths, zip(*pairs, strict=True), strict=True):
            side.write_bytes(gzip.compress("\n".join(sentences).encode(), compresslevel=1))
        return paths
    if form in ("parquet", "xlsx"):
        import pandas as pd

        frame = pd.DataFrame(pairs, columns=["en", "fr"])
        (frame.to_parquet if form == "parquet" else frame.to_excel)(path, index=False)
        return [path]
    with path.open("w", encoding="utf-8", newline="") as file:
        if form == "jsonl":
            file.writelines(json.dumps({"translation": {"en": en, "fr": fr}}) + "\n" for en, fr in pairs)
        else:
            writer = csv.writer(file, delimiter="," if form == "csv" else "\t")
            writer.writerow(["source", "target"])
            writer.writerows(pairs)
    return [path]


def measure(form: str, count: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        # Written in another process: a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            paths = pool.submit(write, form, count, Path(folder)).result()
        report, cost = timed_lems(["data", "check", *paths])
    if report["pairs"] != count:
        raise SystemExit(f"{form}: wrote {count} pairs, but {report['pairs']} were read.")
    return {"form": form, "pairs": count, **cost}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS[:-1], help="xlsx is slow to write")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    rows = [measure(form, count) for form in arguments.forms for count in arguments.pairs]
    if arguments.json:
        print(json.dumps(rows))
        return
    for row in rows:
        print("{form:<8}{pairs:>10,} pairs{seconds:>7} s{peak_mb:>7} MB".format_map(row))


if __name__ == "__main__":
    main()
