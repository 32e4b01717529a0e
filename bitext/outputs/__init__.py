"""A test set with the outputs of any systems, where row i is line i of what was given."""

from bitext.outputs.columns import DOCUMENT, Ratings, Role, typed_columns
from bitext.outputs.reading import read_outputs
from bitext.outputs.roles import find_roles
from bitext.outputs.spans import Span
from bitext.outputs.system_outputs import SystemOutputs

__all__ = [
    "DOCUMENT",
    "Ratings",
    "Role",
    "Span",
    "SystemOutputs",
    "find_roles",
    "read_outputs",
    "typed_columns",
]
