"""Evaluations made from lists, for tests of the analyses."""

from dataclasses import replace

import numpy as np

from bitext.outputs import SystemOutputs
from lems_analysis import outputs
from lems_analysis.atlas import Atlas


def evaluation_of(sources, references, systems, columns=None, vectors=None, split="test"):
    data = SystemOutputs(
        name="test",
        sources=sources,
        references=[references] if references else [],
        systems=systems,
        columns={name: list(map(str, cells)) for name, cells in (columns or {}).items()},
    )
    vectors = np.random.default_rng(0).normal(size=(len(sources), 4)) if vectors is None else vectors
    evaluation = outputs.evaluation_of(data, vectors)
    return replace(evaluation, table=evaluation.table.assign(split=split))


def atlas_of(sources, references, texts, **more):
    return Atlas(evaluation_of(sources, references, {"system": texts}, **more))
