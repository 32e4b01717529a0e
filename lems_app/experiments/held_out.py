"""A model's scores on a test set, and on the part of it that the model has not seen in training."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from bitext import Corpus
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
    kept: Explorable | None = None  # the outputs, if they were stored

    @classmethod
    def of(
        cls, statistics: Statistics, main: str, signatures: Mapping[str, str], pairs: Corpus, train: Corpus
    ) -> Self:
        seen = seen_among(pairs.sources, train.sources)
        unseen = {key: counts[~seen] for key, counts in statistics.items() if seen.any() and not seen.all()}
        return cls(
            main=main,
            metrics=corpus_scores(statistics),
            pairs=len(pairs),
            signatures=signatures,
            seen=int(seen.sum()),
            unseen=corpus_scores(unseen),
        )

    @property
    def unseen_note(self) -> str:
        score = f"{METRICS[self.main].name} is {self.unseen[self.main]:.1f}" if self.unseen else None
        return unseen_note(self.pairs, self.seen, score)
