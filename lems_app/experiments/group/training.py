"""Fills the stages of a run with an added filter. Only the outputs that can change are decoded again."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bitext import Corpus, InputError
from fitting import Monitor
from lems_analysis.metrics import METRICS
from lems_analysis.rules import Rule
from lems_analysis.scores import Outputs, corpus_scores
from lems_analysis.vectors import silhouette
from lems_app.experiments.cache import score_split
from lems_app.experiments.group.choice import require_enough
from lems_app.experiments.group.trial import Trial
from lems_app.experiments.results import Clustering, Scored
from lems_app.experiments.runs import Run
from lems_core.added_filter import Served, fit_control, fit_group_filter, group_config, judging_pairs
from lems_core.backbone import Filter
from lems_core.config import LEMSConfig
from lems_core.filters import save_filters
from lems_core.fitted import Fitted
from lems_core.memory.building import fit_memory, save_memories
from lems_core.memory.mixing import Memory
from lems_core.partition import AddedGroup, fit_classifier


@dataclass
class GroupTraining:
    """Masks and labels run through all of the starting run's sentences: train, dev, then test."""

    start: Run
    members: np.ndarray
    rule: Rule | None
    epochs: int | None

    def add_filter(self, out: Path, monitor: Monitor) -> None:
        """Writes the trial, and the whole new model if dev keeps the filter."""
        group, confusion = self._router()
        clustering = self._routed(group)
        inside = clustering.labels == self.start.filters
        try:
            require_enough(inside, self.start.evaluation)
        except InputError as error:
            raise InputError(
                f"A classifier cannot tell this group from the rest well enough. {error}"
            ) from None
        dev, rows = self.start.dataset.dev, np.flatnonzero(self._part(inside, "dev"))
        dev_pairs = dev.take(rows.tolist())
        filter, rounds = fit_group_filter(self._fitted, self._group, dev_pairs, self._config, monitor)
        inherited = self._memories[np.bincount(self._group.filters).argmax()]
        own = self._own_memory(filter, self._group.pairs, dev_pairs, monitor)
        memories = [inherited, own] if own else [inherited]
        models = [self._with(group, filter, memory) for memory in memories]
        outputs = [self._decode(model, "dev", rows, clustering.labels, monitor) for model in models]
        best = max(range(len(outputs)), key=lambda at: self._selection_scores(outputs[at]))
        old_texts = self.start.stored_scores["scores"].splits["dev"].texts
        old = self.start.scorer.scored([old_texts[row] for row in rows], dev, rows)
        trial = Trial(
            kept=self._selection_scores(outputs[best]) > self._selection_scores(old),
            before=corpus_scores(old.statistics)[self.start.metric],
            after=corpus_scores(outputs[best].statistics)[self.start.metric],
            dev_outputs=outputs[best].texts,
            rounds=rounds,
            memory=best > 0,
            inside=np.flatnonzero(inside & ~self.start.evaluation.trained).tolist(),
            columns=self.rule.columns if self.rule else None,
            confusion=confusion,
        )
        trial.save(out)
        if trial.kept:
            models[best].partition.save(out)
            clustering.save(out)
            save_filters(models[best].filters, out)
            save_memories(models[best].memories, out)

    def score(self, role: str, added: Path, out: Path, monitor: Monitor) -> None:
        """The stage `scores` or `recall`. `added` is the stage that `add_filter` filled."""
        labels, splits = Clustering.load(added).labels, {}
        folders = [self.start.store.path(self.start.manifest.stages["backbone"]), added, added, added]
        loaded = Fitted.load(folders, self.start.config, self.start.dataset.train, self.start.device)
        model = replace(self._fitted, filters=loaded.filters, memories=loaded.memories)
        for split, old in self.start.stored_scores[role].splits.items():
            rows = old.rows[self._part(labels, split)[old.rows] == self.start.filters]
            if split == "dev":
                texts = Trial.load(added).dev_outputs
            else:
                texts = self._decode(model, split, rows, labels, monitor).texts
            splits[split] = self._merged(split, old, rows, texts)
        Scored.of_splits(splits, self.start.scorer, self.start.dataset).save(out)

    def control(self, trial: Trial, splits: list[str], out: Path, monitor: Monitor) -> None:
        """The outputs of the starting run after as much training, and with a memory if the group got one."""
        filters, memories, trained = list(self._fitted.filters), list(self._memories), []
        train, dev = self._served("train"), self._served("dev")
        config = replace(self._config, filter_rounds=trial.rounds)
        for numbers, filter in fit_control(self._fitted, train, dev, self._group, config, monitor):
            pairs, dev_pairs = (each.where(np.isin(each.filters, numbers)).pairs for each in (train, dev))
            own = self._own_memory(filter, pairs, dev_pairs, monitor) if trial.memory else None
            for number in numbers:
                filters[number], memories[number] = filter, own or memories[number]
            trained += numbers
        model, labels = replace(self._fitted, filters=filters, memories=memories), self._clustering.labels
        outputs = {}
        for split in splits:
            rows = np.flatnonzero(np.isin(self._part(labels, split), trained))
            texts = self._decode(model, split, rows, labels, monitor).texts
            outputs[split] = self._merged(
                split, self.start.stored_scores["scores"].splits[split], rows, texts
            )
        Scored.of_splits(outputs, self.start.scorer, self.start.dataset).save(out)

    @cached_property
    def _fitted(self) -> Fitted:
        return self.start.model.fitted

    @cached_property
    def _memories(self) -> list[Memory | None]:
        return list(self._fitted.memories) or [None] * self.start.filters

    @cached_property
    def _clustering(self) -> Clustering:
        return Clustering.load(self.start.store.path(self.start.manifest.stages["partition"]))

    @cached_property
    def _group(self) -> Served:
        return self._served("train").where(self._part(self.members, "train"))

    @cached_property
    def _config(self) -> LEMSConfig:
        return group_config(self._fitted, self._group, self.epochs)

    @cached_property
    def _latent(self) -> np.ndarray:
        return self._part(self.start.evaluation.vectors, "train")

    def _router(self) -> tuple[AddedGroup, list[list[int]] | None]:
        rule = self.rule.to_json() if self.rule else None
        if self.rule and not self.rule.columns:
            return AddedGroup(rule=rule, classifier=None), None
        labels = self._part(self.members, "train").astype(int)
        classifier, confusion = fit_classifier(self._latent.astype(np.float32), labels, 2)
        return AddedGroup(rule=rule, classifier=classifier), confusion.tolist()

    def _routed(self, group: AddedGroup) -> Clustering:
        """Held-out sentences go as new ones would, so that their scores are those of the model in use."""
        old, backbone = self._clustering, self._fitted.backbone
        shares = [self._part(self.members, "train").astype(float)]
        for split, pairs in self.start.dataset.held_out.items():
            latent = backbone.encode([*map(backbone.respell, pairs.sources)]).after
            routing = self._part(old.labels, split), self._part(old.confidence, split)
            shares.append(np.exp(group.log_shares(latent, pairs.sources, pairs.columns, *routing)[:, 1]))
        share = np.concatenate(shares)
        labels = np.where(share > 0, self.start.filters, old.labels).astype(old.labels.dtype)
        return replace(
            old,
            labels=labels,
            confidence=np.where(share > 0, share, old.confidence).astype(np.float32),
            sizes=np.bincount(self._part(labels, "train"), minlength=self.start.filters + 1).tolist(),
            silhouette=silhouette(self._latent.astype(np.float32), self._part(labels, "train")),
        )

    def _own_memory(self, filter: Filter, pairs: Corpus, dev: Corpus, monitor: Monitor) -> Memory | None:
        """None where the model cannot have one, or the user ruled it out."""
        config = self.start.config
        if not config.model or config.memory is False:
            return None
        dev_pairs = [(filter, judging_pairs(self._fitted, dev))]
        return fit_memory(
            self._fitted.backbone, filter, pairs, dev_pairs, replace(config, memory=True), monitor
        )

    def _with(self, group: AddedGroup, filter: Filter, memory: Memory | None) -> Fitted:
        return replace(
            self._fitted,
            partition=self._fitted.partition.with_group(group, self._part(self.members, "train")),
            filters=[*self._fitted.filters, filter],
            memories=[*self._memories, memory],
        )

    def _decode(
        self, model: Fitted, split: str, rows: np.ndarray, labels: np.ndarray, monitor: Monitor
    ) -> Outputs:
        if not len(rows):
            return Outputs(rows=rows, texts=[], statistics={})
        return score_split(model, self.start.dataset, split, rows, self._part(labels, split), monitor)

    def _merged(self, split: str, old: Outputs, rows: np.ndarray, texts: list[str]) -> Outputs:
        new = dict(zip(rows.tolist(), texts, strict=True))
        merged = [new.get(row, text) for row, text in zip(old.rows.tolist(), old.texts, strict=True)]
        return self.start.scorer.scored(merged, self.start.dataset.splits[split], old.rows)

    def _selection_scores(self, outputs: Outputs) -> list[float]:
        """The main metric decides. An accuracy often ties, and then one that gives partial credit does."""
        main, scores = METRICS[self.start.metric], corpus_scores(outputs.statistics)
        return [each.direction * scores[each.key] for each in (main, self.start.analysis.graded(main))]

    def _served(self, split: str) -> Served:
        return Served(self.start.dataset.splits[split], self._part(self._clustering.labels, split))

    def _part(self, values: np.ndarray, split: str) -> np.ndarray:
        return values[self.start.dataset.split_rows[split]]
