"""The pretrained backbone's own settings. They are read without torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from fitting.settings import setting

FROZEN_SAMPLE = 5_000


def _setting(default: Any, kind: type, about: str, allowed: tuple[Any, ...] = ()) -> Any:
    return setting(default, "backbone", kind, about, allowed, since=2)


@dataclass(frozen=True, kw_only=True)
class PretrainedOptions:
    implementation: ClassVar[str] = "lems_core.pretrained.backbone:PretrainedBackbone"
    chosen_by: ClassVar[str | None] = "model"
    called: ClassVar[str] = "a pretrained model"
    extra: ClassVar[str | None] = "pretrained"
    can_remember: ClassVar[bool] = True
    small: ClassVar[bool] = False
    training_sample: ClassVar[int] = 100
    presets: ClassVar[dict[str, dict[str, Any]]] = {"quick": {"beam": 1}}
    own_presets: ClassVar[dict[str, dict[str, Any]]] = {
        "frozen": {"frozen": True, "effort": 0.2},  # the effort of any filter that is trained on it later
        "memory": {"frozen": True, "memory": True, "effort": 0.2, "beam": 1},
    }
    not_comparable: ClassVar[dict[str, str]] = {
        "model": "run a study with each",
        "frozen": "a frozen model has no filters to compare",
    }

    model: str | None = _setting(
        None, str, "A pretrained model: its name on the Hugging Face hub, or a folder."
    )
    model_revision: str | None = _setting(
        None, str, "The model's branch, tag or commit; a folder's checksum."
    )
    prompt: str = _setting("", str, "Goes before each source, or around it if it holds {}.")
    source_language: str | None = _setting(None, str, "A multilingual model's code, such as eng_Latn.")
    target_language: str | None = _setting(
        None, str, "A multilingual model's code, such as fra_Latn; for OPUS-MT, such as fra."
    )
    chat_template: bool = _setting(True, bool, "Put each source in the model's chat template, if it has one.")
    frozen: bool = _setting(False, bool, "Train nothing: cluster and decode with the model as it is.")
    rank: int | None = _setting(None, int, "Rank of each LoRA adapter.", (1, 512))
    weights: str | None = _setting(
        None,
        str,
        "How the model's own weights are held; int8 decodes with an 8-bit copy.",
        ("float32", "bfloat16", "int8"),
    )
    memory: bool | None = setting(
        None, "memory", bool, "Draw on the training pairs while decoding. Left open, dev decides.", since=2
    )
    memory_tokens: int = setting(
        2_000_000, "memory", int, "Most target tokens that the memory holds.", (1, 100_000_000), since=2
    )

    @staticmethod
    def completed(record: dict[str, Any]) -> dict[str, Any]:
        """A stored config. A model that was trained before there were memories has none."""
        return {"memory": False} | record if record.get("model") and not record.get("frozen") else record

    @property
    def remembers(self) -> bool:
        """Whether it has a memory, or may have one if dev shows a gain."""
        return bool(self.model) and self.trains if self.memory is None else self.memory

    @property
    def trains(self) -> bool:
        """Whether any weights are trained."""
        return not self.frozen

    @property
    def exports_filters(self) -> bool:
        return bool(self.model) and self.trains

    @property
    def most_pairs(self) -> int | None:
        """The training pairs that are read unless the user sets a limit. A frozen run only clusters them."""
        return None if self.trains or self.remembers else FROZEN_SAMPLE

    def own_traits(self) -> list[str]:
        name = Path(self.model or "").name[:30].replace(" ", "-")
        return [name] if self.trains else [name, "memory" if self.remembers else "frozen"]
