"""Kinds of error that simple rules can tell. What a reference also does is no error."""

from lems_analysis.kinds.catalogue import KINDS, Kind, kinds_for
from lems_analysis.kinds.flagging import flag_errors

__all__ = ["KINDS", "Kind", "flag_errors", "kinds_for"]
