"""Sentence vectors that a user brings: reading their file, and checking them."""

from pathlib import Path

import numpy as np
import pandas as pd

from bitext import InputError
from bitext.wording import listed, places

_WIDEST = 8_192


def read_vectors(path: Path) -> np.ndarray:
    """A .npy array; or Parquet with a column of lists (`vector`, if several) or one for each dimension."""
    with path.open("rb") as file:
        magic = file.read(6)
    try:
        if magic == b"\x93NUMPY":
            return np.load(path, mmap_mode="r", allow_pickle=False)
        if magic.startswith(b"PAR1"):
            frame = pd.read_parquet(path)
            lists = [name for name in frame if len(frame) and isinstance(frame[name].iloc[0], np.ndarray)]
            if len(lists) > 1 and "vector" not in lists:
                raise ValueError(f"{listed(lists)} all hold lists. Call the one to use `vector`")
            if lists:
                return np.stack(frame["vector" if "vector" in lists else lists[0]].tolist())
            return frame.select_dtypes("floating").to_numpy()
    except (ValueError, OSError, EOFError) as error:
        raise InputError(f"The vectors in {path} cannot be read: {error}.") from None
    raise InputError(f"{path} is neither .npy nor Parquet. Write the vectors with numpy.save.")


def checked_vectors(vectors: np.ndarray, sentences: int) -> np.ndarray:
    vectors = np.asarray(vectors)
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf" or not 2 <= vectors.shape[1] <= _WIDEST:
        raise InputError(
            f"The vectors must be numbers, as (sentences, 2 to {_WIDEST:,} dimensions). "
            f"These are {vectors.dtype} in the shape {vectors.shape}."
        )
    if len(vectors) != sentences:
        raise InputError(
            f"There are {len(vectors):,} vectors for {sentences:,} sentences. Give one for each."
        )
    vectors = np.ascontiguousarray(vectors, np.float32)
    if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(f"The vectors hold NaN or infinity in {places('row', bad.tolist())}.")
    # A map may have three axes.
    return np.pad(vectors, [(0, 0), (0, 1)]) if vectors.shape[1] == 2 else vectors
