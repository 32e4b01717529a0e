"""LEMS: an encoder, a mixture over its latent space, and a decoder for each cluster."""

from typing import TYPE_CHECKING

from lems_core.config import LEMSConfig

if TYPE_CHECKING:
    from lems_core.model import LEMS

__all__ = ["LEMS", "LEMSConfig"]


def __getattr__(name: str) -> object:
    # Importing torch takes seconds, which `lems --help` and the executor should not pay.
    if name == "LEMS":
        from lems_core.model import LEMS

        return LEMS
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
