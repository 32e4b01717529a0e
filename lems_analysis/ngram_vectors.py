"""Sentence vectors that need no model: latent semantic analysis of character n-grams."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from bitext.splits import sample_rows
from bitext.tokenisers import UNSPACED_SCRIPT
from lems_analysis.vectors import directions

DIMENSIONS = 100
_BITS = 18  # n-grams are hashed into this many
_FITTED, _BLOCK = 4_000, 500  # sentences
_MOST_NGRAMS = 30_000
_LONGEST = 2_000  # characters of a sentence that count
_MIX = np.uint64(0x9E3779B97F4A7C15)


def ngram_vectors(texts: Sequence[str]) -> np.ndarray:
    """TF-IDF of 3- to 5-grams (1 to 3 in scripts without spaces), cut to DIMENSIONS and unit length."""
    sample = [texts[row] for row in sample_rows(len(texts), _FITTED)]
    unspaced = sum(bool(UNSPACED_SCRIPT.search(text)) for text in sample[::10]) > len(sample) / 20
    orders = range(1, 4) if unspaced else range(3, 6)
    starts = range(0, len(sample), _BLOCK)
    counts = vstack([_counts(sample[start : start + _BLOCK], orders) for start in starts], "csr")
    sentences = np.bincount(counts.indices, minlength=1 << _BITS)
    kept = np.flatnonzero(sentences >= (2 if len(sample) > 50 else 1))
    kept = np.sort(kept[np.argsort(-sentences[kept], kind="stable")[:_MOST_NGRAMS]])
    idf = (1 + np.log((1 + len(sample)) / (1 + sentences[kept]))).astype(np.float32)

    def weighted(block: csr_array) -> csr_array:
        block = block[:, kept]
        block.data *= idf[block.indices]
        block.data /= np.repeat(np.sqrt(block.power(2).sum(axis=1)), np.diff(block.indptr))
        return block

    fitted = weighted(counts)
    axes = _right_singular_vectors(fitted)
    if len(sample) == len(texts):
        return directions(fitted @ axes)
    starts = range(0, len(texts), _BLOCK)
    return directions(np.vstack([weighted(_counts(texts[at : at + _BLOCK], orders)) @ axes for at in starts]))


def _counts(texts: Sequence[str], orders: range) -> csr_array:
    """1 + log of each n-gram's count, as (sentences, hashes)."""
    padded = [f" {' '.join(text[:_LONGEST].lower().split())} " for text in texts]
    characters = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), np.uint32)
    sentence = np.repeat(np.arange(len(texts)), list(map(len, padded)))
    hashes, keys = np.zeros(len(characters) + 1, np.uint64), []
    for order in range(1, orders.stop):
        hashes = (hashes[:-1] + characters[order - 1 :]) * _MIX
        if order in orders:
            whole = sentence[: len(hashes)] == sentence[order - 1 :]
            buckets = (hashes[whole] >> np.uint64(64 - _BITS)).astype(np.int64)
            keys.append(sentence[: len(hashes)][whole] << _BITS | buckets)
    found, counts = np.unique(np.concatenate(keys), return_counts=True)
    places = (found >> _BITS).astype(np.int32), (found & (1 << _BITS) - 1).astype(np.int32)
    return csr_array((1 + np.log(counts, dtype=np.float32), places), (len(texts), 1 << _BITS))


def _right_singular_vectors(matrix: csr_array) -> np.ndarray:
    """By Halko, Martinsson and Tropp's subspace iteration. Columns past the matrix's rank are zero."""
    basis = np.random.default_rng(0).standard_normal((matrix.shape[0], DIMENSIONS + 20), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(matrix @ (matrix.T @ basis)).Q
    small = matrix.T @ basis  # (n-grams, basis)
    squares, turns = np.linalg.eigh((small.T @ small).astype(np.float64))
    order = np.flatnonzero(squares > 1e-5 * squares[-1])[::-1][:DIMENSIONS]
    axes = small @ (turns[:, order] / np.sqrt(squares[order])).astype(np.float32)
    return np.pad(axes, [(0, 0), (0, DIMENSIONS - len(order))])
