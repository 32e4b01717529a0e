"""TRAAM: vectors for bilingual phrases, learnt over biparse trees."""

from importlib import import_module
from typing import TYPE_CHECKING

from traam_core.biparser.config import BiparserConfig
from traam_core.config import TRAAMConfig
from traam_core.trees import Leaf, Node, read_tree

if TYPE_CHECKING:
    from traam_core.biparser.grammar import BracketingITG
    from traam_core.model import TRAAM

__all__ = ["TRAAM", "BiparserConfig", "BracketingITG", "Leaf", "Node", "TRAAMConfig", "read_tree"]
# Aligning should not wait for torch, nor training on given trees for numba, nor `lems --help` for either.
_HOMES = {"BracketingITG": "traam_core.biparser.grammar", "TRAAM": "traam_core.model"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
