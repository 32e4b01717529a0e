"""A test set with the outputs of any systems, where row i is line i of what was given."""

from bitext.outputs.reading import read_outputs
from bitext.outputs.system_outputs import SystemOutputs

__all__ = ["SystemOutputs", "read_outputs"]
