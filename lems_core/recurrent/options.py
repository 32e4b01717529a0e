"""The recurrent backbone's own settings. They are read without torch."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from fitting.settings import picked, setting


@dataclass(frozen=True, kw_only=True)
class RecurrentOptions:
    implementation: ClassVar[str] = "lems_core.recurrent.backbone:RecurrentBackbone"
    chosen_by: ClassVar[str | None] = None
    called: ClassVar[str] = "the recurrent network"
    extra: ClassVar[str | None] = None  # of the package, that holds its libraries
    can_remember: ClassVar[bool] = False  # whether it can draw on a memory, and so follow corrections
    small: ClassVar[bool] = True  # on a small corpus, it gains little from threads
    training_sample: ClassVar[int] = 2_000  # training sentences that a run decodes
    presets: ClassVar[dict[str, dict[str, Any]]] = {}  # what it adds to each preset
    own_presets: ClassVar[dict[str, dict[str, Any]]] = {}  # those that only it has
    not_comparable: ClassVar[dict[str, str]] = {}  # settings that a study cannot compare, and why

    tokens: str | None = setting(
        None,
        "backbone",
        str,
        "Units of text; terms are for logical forms, and code is for SQL and its like.",
        ("words", "subwords", "characters", "terms", "code"),
    )
    character_sides: str | None = setting(
        None,
        "backbone",
        str,
        "The sides that tokens=characters is for; another goes by words.",
        ("both", "source", "target"),
        since=2,
    )
    decompose: bool | None = setting(
        None, "backbone", bool, "Split accents and Hangul into their parts, and keep a <tag> whole.", since=3
    )
    subwords: int | None = setting(
        None,
        "backbone",
        int,
        "Subword units, for both sides. Setting it chooses them over words.",
        (50, 64_000),
    )
    embedding: int | None = setting(None, "backbone", int, "Size of a token's vector.", (4, 2048))
    hidden: int | None = setting(None, "backbone", int, "Size of the decoder and the latent.", (4, 2048))
    encoder_layers: int | None = setting(None, "backbone", int, "Layers of the encoder.", (1, 6), since=3)
    encoder_size: int | None = setting(
        None, "backbone", int, "Size of each of the encoder's two directions.", (2, 2048), since=3
    )
    attention: str | None = setting(
        None,
        "backbone",
        str,
        "forward prefers to move on through the source.",
        ("global", "forward"),
        since=3,
    )
    architecture: str = setting(
        "tuned", "backbone", str, "The paper's layers, or those tuned here.", ("tuned", "paper")
    )
    copy: bool | None = setting(None, "backbone", bool, "Let the decoder copy tokens from the source.")
    recombination: float | None = setting(
        None, "backbone", float, "New pairs made by swapping names, for each real pair.", (0, 10)
    )
    nesting: float = setting(
        0.33, "backbone", float, "Share of those in which a phrase takes a name's place; needs facts.", (0, 1)
    )
    dropout: float | None = setting(None, "backbone", float, "Share of units silenced.", (0, 0.9))
    word_dropout: float | None = setting(
        None, "backbone", float, "Share of source tokens hidden in training.", (0, 0.9)
    )
    label_smoothing: float = setting(0.1, "backbone", float, "Probability spread over tokens.", (0, 0.9))
    sampled_softmax: bool = setting(
        True, "backbone", bool, "Train the backbone against a sample of a large vocabulary."
    )

    def own_traits(self) -> list[str]:
        return ["paper"] if self.architecture == "paper" else []


@dataclass(frozen=True, kw_only=True)
class RecurrentConfig:
    """Resolved."""

    tokens: str
    subwords: int
    embedding: int
    hidden: int
    decompose: bool
    encoder_layers: int
    encoder_size: int
    attention: str
    architecture: str
    has_transform: bool
    width: int
    copy: bool
    recombination: float
    nesting: float
    bag_of_words: float
    dropout: float
    word_dropout: float
    label_smoothing: float
    sampled_softmax: bool
    batch_size: int

    @classmethod
    def of(cls, config: Any) -> Self:
        """Settings that were added later stay at None unless they are needed, so that earlier ids stand."""
        return picked(
            cls,
            config,
            decompose=bool(config.decompose),
            encoder_layers=config.encoder_layers or 1,
            encoder_size=config.encoder_size or config.hidden // (2 if config.architecture == "tuned" else 1),
            attention=config.attention or "global",
        )
