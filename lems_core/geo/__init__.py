"""Runs GeoQuery's logical forms against a fact file. docs/logical-forms.md describes the language."""

from lems_core.geo.geobase import Geobase, Result, same_answer

__all__ = ["Geobase", "Result", "same_answer"]
