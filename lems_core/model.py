"""The whole model: a backbone, a partition of its latent space, and a filter for each cluster."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

import numpy as np

from bitext import Corpus, InputError
from bitext.files import replacing_folder, require_unused
from bitext.marks import corpus_without_marks
from fitting import Monitor
from fitting.devices import pick_device
from fitting.monitor import SILENT
from fitting.settings import picked
from lems_analysis.rules import Columns
from lems_analysis.scores import corpus_scores
from lems_core.backbone import Decoding, resolve
from lems_core.config import LEMSConfig
from lems_core.explanation import Explanation, explain, filter_outputs, influences
from lems_core.filters import save_filters
from lems_core.fitted import Fitted, Prediction
from lems_core.memory.building import save_memories
from lems_core.partition import require_enough_sentences
from lems_core.steps import Steps
from lems_core.tuning.history import TuningHistory

FORMAT = 3


class LEMS:
    """A latent-enhanced multi-filter sequence-to-sequence model (Yang and Xue)."""

    def __init__(self, config: LEMSConfig | None = None, device: str = "auto") -> None:
        self.config = config or LEMSConfig()
        self.device = device
        self._fitted: Fitted | None = None

    @classmethod
    def of(cls, fitted: Fitted) -> Self:
        model = cls(fitted.config, str(fitted.backbone.device))
        model._fitted = fitted
        return model

    @property
    def fitted(self) -> Fitted:
        if self._fitted is None:
            raise InputError("This model is not trained yet. Call fit, or open one with LEMS.load.")
        return self._fitted

    @property
    def tuning(self) -> TuningHistory | None:
        """The trials by which T was tuned, if it was."""
        return self.fitted.backbone.tuning

    def fit(
        self,
        train: Iterable[tuple[str, str]],
        dev: Iterable[tuple[str, str]] | None = None,
        *,
        facts: str | None = None,
        monitor: Monitor = SILENT,
    ) -> Self:
        """Train on (source, target) pairs. `facts` is the text of the targets' fact file."""
        pairs, held_out = corpus_without_marks(Corpus.of(train)), corpus_without_marks(Corpus.of(dev or ()))
        device = pick_device(self.device)
        config = resolve(self.config, pairs, device, len(held_out))
        steps = Steps(config, pairs, held_out, facts, device, monitor)
        self._fitted = steps.fitted
        return self

    def with_filters(self, count: int) -> Self:
        """A new model on the same backbone, with a new mixture and `count` new filters."""
        fitted = self.fitted
        variant = {"single": "lems", "wide": "lems", "enc-dec": "mgmae"}.get(
            fitted.config.variant, fitted.config.variant
        )
        config = replace(fitted.config, filters=count, variant=variant, route_by="")
        require_enough_sentences(config, fitted.train)
        steps = Steps(config, fitted.train, fitted.dev, None, fitted.backbone.device, SILENT)
        steps.backbone = fitted.backbone
        return self.of(steps.fitted)

    def transform(self, sentences: Sequence[str]) -> np.ndarray:
        """T(h), as (sentences, hidden)."""
        backbone = self.fitted.backbone
        return backbone.encode([*map(backbone.respell, self._checked(sentences))]).after

    def route(self, sentences: Sequence[str]) -> np.ndarray:
        """Each filter's probability, as (sentences, filters)."""
        sources = [*map(self.fitted.backbone.respell, self._checked(sentences))]
        return np.exp(self.fitted.route(sources, sentences))

    def predict(
        self, sentences: Sequence[str], *, filter: int | None = None, beam: int | None = None
    ) -> list[str]:
        return [found.output for found in self.predictions(sentences, filter=filter, beam=beam)]

    def predictions(
        self,
        sentences: Sequence[str],
        *,
        filter: int | None = None,
        beam: int | None = None,
        columns: Columns | None = None,
    ) -> list[Prediction]:
        """Outputs with their routing. `filter` forces one, from 0. A blank sentence gives no output.

        `columns` may hold the sentences' cells in the columns that the model is routed by.
        """
        return self.fitted.predictions(self._checked(sentences), filter, beam, columns)

    def explain(self, sentence: str, *, filter: int | None = None, prefix: str = "") -> Explanation:
        """How one sentence is routed and decoded. `prefix` forces the start of the output."""
        brief = explain(fitted := self.fitted, sentence, filter, prefix)
        return Explanation(
            **vars(brief), filter_outputs=filter_outputs(fitted, brief), influences=influences(fitted, brief)
        )

    def evaluate(self, pairs: Iterable[tuple[str, str]]) -> dict[str, float]:
        """The scores that suit the training targets, out of 100. Raw references are spelt as those are."""
        corpus = Corpus.of(pairs)
        if not len(corpus):
            raise InputError("There are no pairs to score.")
        self.fitted.require_lengths(corpus)
        return corpus_scores(self.fitted.scored(corpus).statistics)

    def readable(self, text: str, *, source: bool = False) -> str:
        """An output, or a source, without the corpus's escapes, such as `&apos;`."""
        return self.fitted.source_spelling.readable(text) if source else self.fitted.backbone.readable(text)

    def save(self, folder: str | Path) -> None:
        """The folder also holds the training and dev pairs, which `explain` and `with_filters` use."""
        fitted = self.fitted
        pairs = {"train": list(fitted.train), "dev": list(fitted.dev), "corrections": fitted.corrections}
        record = {"format": FORMAT, "config": asdict(fitted.config)} | pairs
        with replacing_folder(Path(folder)) as draft:
            fitted.backbone.save(draft)
            fitted.partition.save(draft)
            save_filters(fitted.filters, draft)
            save_memories(fitted.memories, draft)
            (draft / "model.json").write_text(json.dumps(record), encoding="utf-8")

    def export_filter(self, filter: int, folder: str | Path) -> None:
        """Write a pretrained model's filter, counting from 0, as a PEFT adapter."""
        fitted, folder = self.fitted, Path(folder)
        fitted.require_filter(filter)
        require_unused(folder)
        with replacing_folder(folder) as draft:
            fitted.backbone.export_filter(fitted.filters[filter], picked(Decoding, fitted.config), draft)
            if fitted.corrections or (fitted.memories and fitted.memories[filter]):
                with (draft / "README.md").open("a", encoding="utf-8") as readme:
                    readme.write(
                        "\nThis is the adapter alone. Its run also has a memory, so its outputs differ.\n"
                    )

    @classmethod
    def load(cls, folder: str | Path, device: str = "auto") -> Self:
        """A folder that `save` wrote, or a run that `lems export` wrote."""
        if not (folder := Path(folder)).exists():
            raise InputError(f"There is no file or folder {folder}.")
        if not (folder / "model.json").is_file():
            from lems_app.api import exported_model

            return cls.of(exported_model(folder, device).fitted)
        record = json.loads((folder / "model.json").read_bytes())
        if record["format"] > FORMAT:
            raise InputError(f"{folder} was saved by a later version of LEMS Explorer. Upgrade to open it.")
        config, train = LEMSConfig.from_record(record["config"]), Corpus.of(record["train"])
        fitted = Fitted.load([folder] * 4, config, train, device)
        corrections = tuple(Corpus.of(record.get("corrections", ())))
        return cls.of(replace(fitted, dev=Corpus.of(record.get("dev", ())), corrections=corrections))

    def _checked(self, sentences: Sequence[str]) -> Sequence[str]:
        """A user's sentences are refused rather than cut short."""
        if isinstance(sentences, str):
            raise InputError("Give a list of sentences, not one string.")
        for sentence in sentences:
            self.fitted.backbone.require_length(sentence)
        return sentences
