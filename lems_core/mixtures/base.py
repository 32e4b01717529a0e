"""What every mixture offers."""

from typing import Protocol

import numpy as np


class Mixture(Protocol):
    """A frozen dataclass whose fields are all arrays, which is how it is stored."""

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        """log(weight * density) of each component, (points, components)."""
        ...

    @property
    def free_parameters(self) -> int: ...
