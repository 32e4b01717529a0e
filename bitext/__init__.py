"""Parallel text: readers, checks, splits, tokenisers and named data sets."""

from bitext.corpus import Corpus, Dataset
from bitext.errors import InputError

__all__ = ["Corpus", "Dataset", "InputError"]
