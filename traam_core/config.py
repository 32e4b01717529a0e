"""Every setting of the TRAAM network, with its default and its range."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from fitting.settings import check_settings, from_preset, setting

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "quick": {"steps": 250},
    "paper": {
        "dim": 5,
        "unit_leaves": False,
        "word_vectors": False,
        "contrast": 0.0,
        "context": 0.0,
        "unfolding": 0.0,
        "distribution": 0.0,
        "regularisation": 1e-5,
    },
}
# What records from before this setting mean by its absence.
FORMAT_1: dict[str, Any] = {"distribution": 0.0}
_setting = partial(setting, stage="network")


@dataclass(frozen=True, kw_only=True)
class TRAAMConfig:
    dim: int = _setting(64, kind=int, about="Size of every vector.", allowed=(2, 512))
    seed: int = _setting(0, kind=int, about="Decides every random choice.", allowed=(0, 2**31 - 1))
    steps: int = _setting(1200, kind=int, about="Updates, rounded up to whole epochs.", allowed=(0, 10**7))
    batch_size: int = _setting(48, kind=int, about="Trees in a step.", allowed=(1, 4096))
    learning_rate: float = _setting(0.01, kind=float, about="Adam's highest rate.", allowed=(1e-6, 1))
    alpha: float = _setting(
        0.5, kind=float, about="Weight of the children against their order.", allowed=(0, 1)
    )
    regularisation: float = _setting(
        0.0, kind=float, about="λ, the weight of the squared parameters.", allowed=(0, 1)
    )
    unit_leaves: bool = _setting(True, kind=bool, about="Give bitoken vectors length 1, as phrases have.")
    word_vectors: bool = _setting(True, kind=bool, about="Let bitokens that share a word share parameters.")
    contrast: float = _setting(
        1.0, kind=float, about="Weight of telling a reconstructed child from others.", allowed=(0, 100)
    )
    context: float = _setting(
        4.0, kind=float, about="Weight of predicting the words around a biconstituent.", allowed=(0, 100)
    )
    unfolding: float = _setting(
        0.5, kind=float, about="Weight of reconstructing from reconstructions.", allowed=(0, 100)
    )
    distribution: float = _setting(
        15.0, kind=float, about="Weight of showing how a biconstituent's words are used.", allowed=(0, 100)
    )

    def __post_init__(self) -> None:
        check_settings(self)

    @classmethod
    def preset(cls, name: str, /, **settings: Any) -> Self:
        return from_preset(cls, PRESETS, name, settings)
