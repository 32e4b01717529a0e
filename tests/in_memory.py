"""Evaluations made from lists, for tests of the analyses."""

from dataclasses import replace

import numpy as np

from bitext.outputs import SystemOutputs
from lems_analysis import outputs
from lems_analysis.analysis import Analysis
from lems_analysis.view import SystemView


def evaluation_of(sources, references, systems, columns=None, vectors=None, split="test", more_references=()):
    references = [references, *more_references] if references else []
    data = SystemOutputs.of(sources, systems, references, columns, allow_shifted=True)
    vectors = np.random.default_rng(0).normal(size=(len(sources), 4)) if vectors is None else vectors
    evaluation = outputs.evaluation_of(data, vectors)
    return replace(evaluation, table=evaluation.table.assign(split=split))


def view_of(sources, references, texts, measure=None, **more):
    return SystemView.of(
        Analysis(evaluation_of(sources, references, {"system": texts}, **more)), measure=measure
    )
