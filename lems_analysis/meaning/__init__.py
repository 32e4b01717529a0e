"""Errors of meaning that an encoder can tell: what an output makes up, and what it leaves out."""

from lems_analysis.meaning.flagging import MeaningErrors, find_meaning_errors, meaning_kinds
from lems_analysis.meaning.matching import Encoded

__all__ = ["Encoded", "MeaningErrors", "find_meaning_errors", "meaning_kinds"]
