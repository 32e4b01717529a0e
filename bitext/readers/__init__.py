"""Read a user's parallel text."""

from collections.abc import Sequence
from pathlib import Path

from bitext.corpus import Corpus
from bitext.readers.reading import Reading, ReadOptions, Skipped
from bitext.readers.text import clean, lines_of, read_text

__all__ = ["ReadOptions", "Reading", "Skipped", "read_corpus", "read_sentences"]


def read_corpus(paths: Sequence[Path], options: ReadOptions = ReadOptions()) -> Reading:
    """Pairs from one tab-separated file or two line-aligned files."""
    files = [list(lines_of(read_text(path))) for path in paths]
    cells = zip(*files, strict=True) if len(files) == 2 else (f"{line}\t".split("\t") for line in files[0])
    pairs = [(clean(row[0]), clean(row[1])) for row in cells]
    rows = [row for row, pair in enumerate(pairs) if all(pair)]
    corpus = Corpus.of(pairs).take(rows)
    return Reading(corpus=corpus, files=[p.name for p in paths], form="text", rows=rows, row_count=len(pairs))


def read_sentences(path: Path) -> list[str]:
    return [sentence for line in lines_of(read_text(path)) if (sentence := clean(line))]
