"""Every setting of a LEMS model, with its default, its range and the stage that it affects."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from bitext import InputError
from fitting.settings import check_settings, from_preset, setting, setting_names, stage_settings
from lems_core.pretrained.options import PretrainedOptions
from lems_core.recurrent.options import RecurrentOptions

MAX_FILTERS = 32
VARIANTS = ("lems", "single", "random", "mgmae", "enc-dec")  # a study's, by default
ALL_VARIANTS = (*VARIANTS, "wide")
MIXTURES = ("gaussian", "dirichlet", "von-mises-fisher", "exponential", "poisson", "likeliest")
TUNINGS = ("none", "actor-critic", "random-search")
DIRICHLET_MOST = 12
# None of these has beaten one decoder in a study, so forms and lists put them last.
EXPERIMENTAL = (
    *("mixture", "covariance", "mixture_dimensions", "router"),
    *("tuning", "tuning_trials", "target_silhouette", "reward_slope", "reward_offset"),
)
SMALL_CORPUS = 5_000
LEAST_DEV = 30  # pairs from which dev can decide whether something helps
PULLED_FILTER_RATE = 0.0005  # the default without rounds

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "quick": {"effort": 0.2},
    "paper": {
        "tokens": "words",
        "embedding": 150,
        "hidden": 200,
        "architecture": "paper",
        "copy": False,
        "recombination": 0.0,
        "bag_of_words": 0.0,
        "dropout": 0.2,
        "word_dropout": 0.0,
        "label_smoothing": 0.0,
        "sampled_softmax": False,
        "epochs": 10,
        "learning_rate": 0.001,
        "schedule": "constant",
        "mixture_dimensions": 0,
        "filter_epochs": 10,
        "filter_learning_rate": 0.001,
        "filter_pull": 0.0,
        "filter_rounds": 0,
        "beam": 1,
    },
    "compact": {
        "subwords": 3_000,
        "embedding": 32,
        "hidden": 96,
        "dropout": 0.0,
        "effort": 0.3,
        "least_steps": 1_800,
        "learning_rate": 0.01,
        "filter_epochs": 6,
        "filter_learning_rate": 0.006,
        "filter_rounds": 1,
    },
    **PretrainedOptions.own_presets,
}


@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    """What LEMS is, whatever its backbone."""

    variant: str = setting("lems", "model", str, "LEMS, or one of its controls and baselines.", ALL_VARIANTS)
    filters: int = setting(2, "model", int, "Clusters, each with its own decoder.", (1, MAX_FILTERS))
    effort: float = setting(1.0, "model", float, "Scales the epochs chosen from the data.", (0.01, 100))
    least_steps: int = setting(
        0, "model", int, "The chosen epochs give at least this many steps.", (0, 10**7)
    )
    seed: int = setting(0, "backbone", int, "Decides every random choice.", (0, 2**31 - 1))
    bag_of_words: float | None = setting(
        None, "backbone", float, "Weight of the loss that keeps the latent space from collapsing.", (0, 10)
    )
    epochs: int | None = setting(None, "backbone", int, "Passes over the data for the backbone.", (1, 10_000))
    batch_size: int | None = setting(None, "backbone", int, "Pairs in a step.", (1, 8192))
    learning_rate: float | None = setting(None, "backbone", float, "Adam's highest rate.", (1e-6, 1))
    schedule: str = setting(
        "decay", "backbone", str, "Whether the rate warms up and falls to zero.", ("decay", "constant")
    )
    precision: str | None = setting(
        None, "backbone", str, "Arithmetic used in training.", ("float32", "bfloat16")
    )

    tuning: str = setting(
        "none", "tuning", str, "Scale T for a higher silhouette; needs T and 2 or more filters.", TUNINGS
    )
    tuning_trials: int = setting(120, "tuning", int, "Scalings of T that a search may try.", (1, 10_000))
    target_silhouette: float = setting(0.5, "tuning", float, "Tuning stops on reaching it.", (-1, 1))
    reward_slope: float = setting(10.0, "tuning", float, "a, in the reward a·silhouette + b.", (0.01, 1000))
    reward_offset: float = setting(0.0, "tuning", float, "b, in that reward.", (-1000, 1000))

    mixture: str = setting(
        "gaussian",
        "partition",
        str,
        "What clusters T(h). dirichlet finds the count itself; likeliest goes by held-out likelihood.",
        MIXTURES,
    )
    covariance: str = setting("full", "partition", str, "Shape of a Gaussian.", ("full", "diag", "tied"))
    mixture_dimensions: int = setting(
        12, "partition", int, "Principal components that the mixture sees; 0 for all.", (0, 2048)
    )
    router: str = setting(
        "mixture", "partition", str, "A learnt one seeks the filter that decodes best.", ("mixture", "learnt")
    )
    route_by: str = setting(
        "",
        "partition",
        str,
        "A column. Each of its values gets a filter, in place of the mixture's.",
        since=2,
    )

    filter_start: str = setting(
        "copy", "filters", str, "Filters start as copies of Q0, or from scratch.", ("copy", "scratch")
    )
    filter_epochs: int | None = setting(None, "filters", int, "Passes over a filter's cluster.", (1, 10_000))
    filter_learning_rate: float | None = setting(
        None, "filters", float, "A filter's highest rate. In rounds, half the backbone's.", (1e-6, 1)
    )
    filter_pull: float = setting(
        0.5,
        "filters",
        float,
        "Without rounds, draws a copied filter back toward Q0, the more for a small cluster.",
        (0, 100),
    )
    filter_rounds: int | None = setting(
        None,
        "filters",
        int,
        "Most rounds of filter_epochs, each kept as far as it lowers the dev loss. 0 uses filter_pull.",
        (0, 100),
        since=2,
    )
    filter_round_gain: float = setting(
        0.02,
        "filters",
        float,
        "Share of the dev loss that a round must remove for another to follow.",
        (0, 1),
        since=2,
    )

    beam: int = setting(5, "decoding", int, "Outputs kept while decoding; 1 is greedy.", (1, 50))
    length_penalty: float | None = setting(
        None, "decoding", float, "Power of the length that an output's score is divided by.", (0, 3)
    )
    no_repeat_ngram: int = setting(
        0, "decoding", int, "Never write an n-gram of this many tokens twice; 0 allows it.", (0, 20), since=2
    )

    @property
    def has_transform(self) -> bool:
        return self.variant not in ("enc-dec", "mgmae")

    @property
    def clusters(self) -> int:
        """A Dirichlet process keeps as many of them as it needs."""
        if self.variant in ("enc-dec", "single", "wide") or self.filters == 1:
            return 1
        return DIRICHLET_MOST if self.mixture == "dirichlet" and not self.route_by else self.filters

    @property
    def width(self) -> int:
        """How many ordinary decoders' weights Q0 has."""
        return self.filters if self.variant == "wide" else 1

    @property
    def tunes_transform(self) -> bool:
        return self.tuning != "none" and self.has_transform and self.clusters > 1 and not self.route_by

    @property
    def learns_router(self) -> bool:
        return self.router == "learnt" and self.clusters > 1 and not self.route_by


@dataclass(frozen=True, kw_only=True)
class LEMSConfig(PretrainedOptions, RecurrentOptions, MethodOptions):
    """Each backbone's options, then the method's. A setting left at None is chosen from the training data."""

    def __post_init__(self) -> None:
        check_settings(self)
        for kind in LEMSConfig.__bases__[:-1]:
            if kind is not self.backbone:
                self._require_defaults(kind)

    @classmethod
    def preset(cls, name: str, /, **settings: Any) -> Self:
        own = from_preset(cls, PRESETS, name, settings).backbone.presets.get(name, {})
        return from_preset(cls, PRESETS, name, own | settings)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        """A stored config. One without `filter_round_gain` may not name the rate that its rounds used."""
        config = cls(**PretrainedOptions.completed(record))
        if (
            "filter_round_gain" not in record
            and config.filter_rounds
            and config.filter_learning_rate == PULLED_FILTER_RATE
        ):
            return replace(config, filter_learning_rate=config.rate_of_rounds)
        return config

    @property
    def backbone(self) -> Any:
        """The options class of the first backbone that is chosen by a setting with a value, or by none."""
        kinds: tuple[Any, ...] = LEMSConfig.__bases__[:-1]
        return next(kind for kind in kinds if not kind.chosen_by or getattr(self, kind.chosen_by))

    @property
    def has_transform(self) -> bool:
        return super().has_transform and self.trains

    @property
    def trains_filters(self) -> bool:
        return self.variant != "enc-dec" and self.trains

    @property
    def rate_of_rounds(self) -> float:
        """A filter's by default. A round may overshoot, since dev decides how much of it stays."""
        assert self.learning_rate, "the config is not resolved"
        return self.learning_rate / 2

    @property
    def traits(self) -> list[str]:
        """Words that tell its backbone from the usual one, for a run's name."""
        return self.backbone.own_traits(self)

    @property
    def foreign_settings(self) -> list[str]:
        """Those of the other backbones."""
        others = [kind for kind in LEMSConfig.__bases__[:-1] if kind is not self.backbone]
        return [name for kind in others for name in setting_names(kind)]

    def settings_of(self, stage: str) -> dict[str, Any]:
        """What names a stage. Stored ids write half the backbone's rate, in rounds, as the default rate."""
        settings = stage_settings(self, stage)
        if stage == "filters" and self.filter_rounds:
            if self.filter_learning_rate == self.rate_of_rounds:
                settings["filter_learning_rate"] = PULLED_FILTER_RATE
            elif self.filter_learning_rate == PULLED_FILTER_RATE:
                settings["exact_rate"] = True
        return settings

    def _require_defaults(self, other: Any) -> None:
        for item in fields(other):
            if getattr(self, item.name) != item.default:
                remedy = f"Choose a {other.chosen_by}, or leave" if other.chosen_by else "Leave"
                raise InputError(
                    f"The setting {item.name} is for {other.called}, and this is {self.backbone.called}. "
                    f"{remedy} out the setting and any preset that holds it."
                )
