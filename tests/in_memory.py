"""An Evaluation made from lists, for tests of the analyses."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from lems_analysis.atlas import Atlas
from lems_analysis.evaluation import USER_COLUMN, Outputs
from lems_analysis.executor import NO_EXECUTOR
from lems_analysis.scores import Scorer


def evaluation_of(
    sources, references, systems, columns=None, vectors=None, split="test", executor=NO_EXECUTOR
):
    scorer = Scorer.suiting(references or sources, executor)
    table = {"split": split, "source": sources, "reference": references or ""}
    table |= {USER_COLUMN + name: list(map(str, cells)) for name, cells in (columns or {}).items()}
    return SimpleNamespace(
        name="test",
        metric=scorer.main,
        signatures=scorer.signatures([references]) if references else {},
        table=pd.DataFrame(table),
        systems={
            name: Outputs(
                rows=np.arange(len(sources)),
                texts=texts,
                statistics=scorer.statistics(texts, [references]) if references else {},
            )
            for name, texts in systems.items()
        },
        spaces={
            "after": np.random.default_rng(0).normal(size=(len(sources), 4)) if vectors is None else vectors
        },
        clusters=0,
        executor=executor,
    )


def atlas_of(sources, references, outputs, **more):
    return Atlas(evaluation_of(sources, references, {"system": outputs}, **more))
