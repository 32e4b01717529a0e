"""A model's scores on a test set, and on the part of it that the model has not seen in training."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import pandas as pd

from bitext import Corpus
from lems_analysis.breakdown import Breakdown
from lems_analysis.evaluation import seen_among
from lems_analysis.headlines import unseen_note
from lems_analysis.metrics import METRICS
from lems_analysis.scores import Statistics, corpus_scores
from lems_app.experiments.explorable import Explorable


@dataclass(frozen=True, kw_only=True)
class HeldOutScores:
    main: str
    metrics: dict[str, float]
    pairs: int
    signatures: Mapping[str, str]
    seen: int  # pairs whose source is also in the training data
    unseen: dict[str, float]  # the metrics on the others, if any pair was seen
    by: Breakdown | None = None
    kept: Explorable | None = None  # the outputs, if they were stored

    @classmethod
    def of(
        cls,
        statistics: Statistics,
        main: str,
        signatures: Mapping[str, str],
        pairs: Corpus,
        train: Corpus,
        by: str | None = None,
    ) -> Self:
        seen = seen_among(pairs.sources, train.sources)
        return cls(
            main=main,
            metrics=corpus_scores(statistics),
            pairs=len(pairs),
            signatures=signatures,
            seen=int(seen.sum()),
            unseen=corpus_scores(statistics, ~seen) if seen.any() and not seen.all() else {},
            by=Breakdown.of(by, pairs.columns[by], partial(corpus_scores, statistics)) if by else None,
        )

    def table(self) -> pd.DataFrame:
        """A row for each value of the column and for their macro average, or else one row for all pairs."""
        names = {key: METRICS[key].name for key in self.metrics}
        if self.by:
            return self.by.table(names)
        return pd.DataFrame(
            [{"Sentences": self.pairs} | {names[key]: round(self.metrics[key], 2) for key in names}]
        )

    @property
    def unseen_note(self) -> str:
        score = f"{METRICS[self.main].name} is {self.unseen[self.main]:.1f}" if self.unseen else None
        return unseen_note(self.pairs, self.seen, score)
