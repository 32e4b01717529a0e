"""The density of every sentence in a flat map's window, as a picture in their colours."""

import base64
import io
from typing import Any

import numpy as np
import scipy
from PIL import Image

from lems_app.figures.maps.colourings import Colouring
from lems_app.figures.maps.frame import Window
from lems_app.figures.theme import FAINT, SEQUENTIAL

_WIDE, _HIGH = 240, 160  # cells
_GREY = "#8a93a6"  # in place of FAINT, since a picture cannot follow the theme
_FAINT_WEIGHT = 0.15  # in a cell's colour, so that a few coloured sentences show among many grey ones


def density_image(
    points: np.ndarray, rows: np.ndarray, colouring: Colouring, window: Window, strength: float
) -> dict[str, Any]:
    """A Plotly image of `rows`, which lie in the window. `strength` is the densest cell's opacity."""
    (left, right), (bottom, top) = window
    across = ((points[:, 0][rows] - left) * (_WIDE / (right - left))).astype(np.int32).clip(0, _WIDE - 1)
    down = ((top - points[:, 1][rows]) * (_HIGH / (top - bottom))).astype(np.int32).clip(0, _HIGH - 1)
    cells, codes = down * _WIDE + across, colouring.codes[rows]
    blur = np.interp(np.log10(max(len(rows), 1)), [2, 3.5, 5.5], [5, 3, 0.7])  # the fewer, the smoother

    def smoothed(picked: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        sums = np.bincount(cells[picked], weights, _WIDE * _HIGH).reshape(_HIGH, _WIDE)
        return scipy.ndimage.gaussian_filter(sums.astype(np.float32), blur)[..., None]

    counts, weights, paint = (np.zeros((_HIGH, _WIDE, depth)) for depth in (1, 1, 3))
    for code in np.flatnonzero(np.bincount(codes)):
        picked, colour = codes == code, colouring.groups[code].colour
        own = smoothed(picked)
        if colour:
            channels = _channels(_GREY if colour == FAINT else colour)
        else:
            assert colouring.values is not None
            means = smoothed(picked, colouring.values[rows[picked]]) / own.clip(min=1e-9)
            stops, scale = np.linspace(*colouring.ends, len(SEQUENTIAL)), [*map(_channels, SEQUENTIAL)]
            channels = np.dstack([np.interp(means, stops, channel) for channel in np.transpose(scale)])
        weight = own * (_FAINT_WEIGHT if colour == FAINT else 1)
        counts, weights, paint = counts + own, weights + weight, paint + weight * channels
    peak = np.quantile(counts.ravel()[cells[:: len(cells) // 5_000 + 1]], 0.95) if len(rows) else 1
    opacity = 255 * strength * (counts / peak).clip(max=1) ** 0.55
    file = io.BytesIO()
    pixels = np.dstack([paint / weights.clip(min=1e-12), opacity]).round().astype(np.uint8)
    Image.fromarray(pixels).save(file, "png", compress_level=1)
    return {
        "source": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}",
        "x": left,
        "y": top,
        "sizex": right - left,
        "sizey": top - bottom,
        "sizing": "stretch",
        "layer": "below",
    }


def _channels(colour: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8).astype(float)
