"""Write a corpus that is truly mixed: image captions and parliamentary speech, both English to French.

    python benchmarks/mixed_corpus.py > mixed.tsv

Both halves are lower-cased and unescaped, and have as many pairs of at most 20 words a side.
"""

import html
from itertools import islice

from bitext.datasets import load_dataset

PAIRS_OF_EACH = 4_000
MOST_WORDS = 20


def main() -> None:
    print("source", "target", "domain", sep="\t")
    for name in ("multi30k-en-fr", "hansards"):
        short = (
            pair for pair in load_dataset([name]).train if max(len(s.split()) for s in pair) <= MOST_WORDS
        )
        for pair in islice(dict.fromkeys(short), PAIRS_OF_EACH):
            print(*(html.unescape(side).lower() for side in pair), name, sep="\t")


if __name__ == "__main__":
    main()
