"""Runs GeoQuery's logical forms against a fact file. docs/logical-forms.md describes the language."""

from lems_analysis.executor import NO_EXECUTOR, Executor, Result
from lems_core.geo.geobase import Geobase, same_answer

__all__ = ["Geobase", "Result", "same_answer"]


def executor_for(facts: str | None) -> Executor:
    return Geobase.from_text(facts) if facts else NO_EXECUTOR
