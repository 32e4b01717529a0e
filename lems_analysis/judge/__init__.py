"""A language model as an annotator: it marks each output's errors, and those give the metric `judge`."""

from lems_analysis.judge.endpoint import KEY_VARIABLE, Endpoint
from lems_analysis.judge.judging import METRIC, Judgement, Judging

__all__ = ["KEY_VARIABLE", "METRIC", "Endpoint", "Judgement", "Judging"]
