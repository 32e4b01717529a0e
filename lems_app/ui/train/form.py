"""The Train page's second step: what to train, and with which settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import streamlit as st

from bitext import Dataset, InputError
from bitext.datasets import word_list
from fitting.settings import setting_names
from lems_app.experiments import estimates
from lems_app.experiments.request import Request
from lems_app.experiments.runs import RunRequest
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study import design
from lems_app.experiments.study.power import power_note
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.tasks import study_seconds
from lems_app.experiments.traam.request import TraamRequest
from lems_app.store import Store, dataset_stage
from lems_app.ui.glossary import HELP
from lems_app.ui.inputs import MultiSelect, Pills, Select, Switch, Toggle
from lems_app.ui.text import literal
from lems_app.ui.train.data import Chosen
from lems_app.ui.train.settings_form import changed_settings, number_box, settings_form, whole_number
from lems_app.ui.train.start import Plan, name_box, start_button
from lems_core.backbone import backbone_class
from lems_core.config import EXPERIMENTAL, MAX_FILTERS, PRESETS, LEMSConfig
from traam_core import BiparserConfig, TRAAMConfig
from traam_core.config import PRESETS as TRAAM_PRESETS

_KINDS = {
    "Run": "One model, to type sentences into and to see on the map.",
    "Study": "Many models beside their controls, to learn how many filters help.",
    "TRAAM": "Biparses the pairs, and learns which bilingual phrases behave alike.",
}
_STARTS = {"Run": "Start training", "Study": "Start the study", "TRAAM": "Start TRAAM"}
_OPTIONAL_VARIANTS = ["random", "mgmae", "enc-dec"]
_USE_GPU = Toggle("Use a GPU if there is one", first=True, key="use-gpu")


@dataclass(frozen=True, kw_only=True)
class Offer:
    """What applies to the kind of model that is to be trained."""

    kinds: Sequence[str] = tuple(_KINDS)
    presets: Sequence[str] = tuple(preset for preset in PRESETS if preset not in LEMSConfig.own_presets)
    settings: dict[str, Any] = field(default_factory=dict)  # asked for elsewhere on the page
    hidden: tuple[str, ...] = tuple(LEMSConfig().foreign_settings)  # settings that mean nothing to it


def show_form(store: Store, chosen: Chosen | None, offer: Offer) -> None:
    kind = Switch(
        "Train", offer.kinds, key="kind", in_address=True, label_visibility="collapsed", width="stretch"
    ).show()
    st.caption(_KINDS[kind])
    presets = list(TRAAM_PRESETS if kind == "TRAAM" else offer.presets)
    if kind == "Study":  # Filters that are not trained cannot differ.
        presets = [preset for preset in presets if LEMSConfig.preset(preset, **offer.settings).trains]
    with st.container(key="preset"):
        preset = Switch("Preset", presets, key="-".join(presets), help=HELP["preset"], width="stretch").show()
    if chosen and kind != "TRAAM":
        chosen = chosen.within(LEMSConfig.preset(preset, **offer.settings).most_pairs)
    essentials = st.container()
    name_box()
    starting = st.container(key="starting")
    form = _Form(store, chosen, offer, preset, st.expander("More settings", key="more-settings"))
    plan = None
    try:
        with essentials:
            plan = {"Run": _run, "Study": _study, "TRAAM": _traam}[kind](form)
    except InputError as error:
        starting.error(literal(error), icon=":material/error:")
    with starting:
        if form.changed:
            st.caption(
                literal("Changed: " + ", ".join(f"{name}={value}" for name, value in form.changed.items()))
            )
        config = LEMSConfig.preset(preset if kind == "Run" else "default", **offer.settings)
        looks = not (config.trains or config.remembers)
        start_button(store, plan, "Load and look" if looks else _STARTS[kind])


@dataclass(frozen=True)
class _Form:
    store: Store
    chosen: Chosen | None
    offer: Offer
    preset: str
    folded: Any  # the container for the settings that are folded away
    changed: dict[str, Any] = field(default_factory=dict)  # those of them that are filled in

    def recipe(self, filters: Callable[[], int], column: str, study: bool = False) -> Recipe | None:
        """Draws the folded settings too, even if these are refused, or they could not be put right."""
        without = ("filters", "route_by", *self.offer.hidden, *self.offer.settings)
        if study:
            without += ("variant",)
        self.changed.update(changed_settings(LEMSConfig, without))
        config, recipe = LEMSConfig.preset(self.preset, **self.offer.settings), None
        try:
            config = LEMSConfig.preset(
                self.preset, **self.changed, **self.offer.settings, filters=filters(), route_by=column
            )
            if self.chosen:
                recipe = _recipe(self.chosen, self.chosen.stage, config, _device())
                for caution in _cautions(self.chosen, self.chosen.stage, recipe.config):
                    st.warning(literal(caution), icon=":material/warning:")
                for note in backbone_class(config).notes(recipe.config, self.chosen.dataset.train):
                    st.caption(literal(note))
        finally:
            with self.folded:
                _lems_settings(recipe.config if recipe else config, without, study)
        return recipe

    def plan(self, request: Any, seconds: float, *further: Dataset) -> Plan:
        def prepare(name: str | None) -> Request:
            assert self.chosen
            for dataset in (self.chosen.dataset, *further):
                self.store.put_dataset(dataset)
            if isinstance(request, StudyRequest):
                request.check(self.store)
            return replace(request, name=name)

        recipe = getattr(request, "recipe", None)
        download = recipe and backbone_class(recipe.config).download(recipe.config)
        return Plan(request=request, seconds=seconds, prepare=prepare, download=download)


def _run(form: _Form) -> Plan | None:
    if column := _column_box(form, "Give a filter to", "Each cluster that the model finds"):
        recipe = form.recipe(lambda: LEMSConfig.filters, column)  # The column's values decide the count.
    else:
        filters = number_box("Filters", "filters", LEMSConfig.filters, help=HELP["filter"])
        filters.show()
        recipe = form.recipe(lambda: whole_number(filters, LEMSConfig.filters, 1, MAX_FILTERS), "")
    if not (recipe and form.chosen):
        return None
    request = RunRequest(recipe)
    return form.plan(request, estimates.run_seconds(request, form.chosen.size, form.store))


def _study(form: _Form) -> Plan | None:
    left, right = st.columns(2)
    usual = f"{design.DEFAULT_COUNTS[0]}-{design.DEFAULT_COUNTS[-1]}"
    seeds_box = number_box("Seeds", "seeds", design.DEFAULT_SEEDS, help=HELP["seeds"])
    with left:
        typed_counts = number_box("Filter counts", "counts", usual, help="Such as 1-6, or 1,2,4.").show()
    with right:
        seeds_box.show()
    variants = Pills(
        "Further models to compare with",
        [*_OPTIONAL_VARIANTS, "wide"],
        first=_OPTIONAL_VARIANTS,
        key="variants",
        help=f"{HELP['variants']} {HELP['baselines']} wide is one decoder as large as the filters together.",
    ).show()
    recipe = form.recipe(lambda: 1, _column_box(form, "Also try a filter for", "No column"), study=True)
    counts = design.parse_counts(typed_counts.strip() or usual)
    seeds = whole_number(seeds_box, design.DEFAULT_SEEDS, 1, design.MAX_SEEDS)
    if not (recipe and form.chosen):
        return None
    arms = tuple(_arms_box().value)
    form.changed.update({"compare": "; ".join(map(str, arms))} if arms else {})
    request = StudyRequest(recipe, counts, seeds, tuple(variants), arms).with_groups(
        form.chosen.dataset.train
    )
    if note := _power_note(form.chosen, form.chosen.stage, request.filters, seeds):
        st.caption(note)
    return form.plan(request, study_seconds(request.tasks(), form.chosen.size, form.store))


def _column_box(form: _Form, label: str, otherwise: str) -> str:
    """The column to route by, if any. Only data that has a suitable one is asked."""
    if not (form.chosen and (columns := form.chosen.grouping_columns)):
        return ""
    choices = {column: f"Each value of the column “{column}”" for column in columns}
    return Select(label, choices, first=None, key="route-by", placeholder=otherwise).show() or ""


def _traam(form: _Form) -> Plan | None:
    with form.folded:
        _USE_GPU.show()
        settings_form(TRAAMConfig.preset(form.preset))
        settings_form(BiparserConfig(), without=["version"])
    network, parsing = changed_settings(TRAAMConfig), changed_settings(BiparserConfig)
    form.changed.update(network | parsing)
    config, biparser = TRAAMConfig.preset(form.preset, **network), BiparserConfig(**parsing)
    if not (chosen := form.chosen):
        return None
    words, stage = _word_list(chosen.dataset.name)
    request = TraamRequest(
        data=chosen.stage, word_list=stage, biparser=biparser, config=config, device=_device()
    )
    return form.plan(request, estimates.traam_seconds(config, chosen.size), *words)


@st.cache_resource(max_entries=4, show_spinner=False)
def _word_list(name: str) -> tuple[list[Dataset], str | None]:
    """A named data set's known translations, if it has any, and their stage."""
    words = Dataset(name="word list", train=word_list(name))
    return ([words], dataset_stage(words)) if len(words.train) else ([], None)


def _lems_settings(config: LEMSConfig, without: tuple[str, ...], study: bool) -> None:
    _USE_GPU.show()
    settings_form(config, {*without, *EXPERIMENTAL})
    with st.expander("Other mixtures, and tuning T", key="rare-settings"):
        st.caption("None of these has beaten one decoder in our studies.")
        if study:
            _arms_box().show()
        settings_form(config, {*without, *set(setting_names(config)).difference(EXPERIMENTAL)})


def _arms_box() -> MultiSelect:
    """Each other way of clustering, tuning or starting the filters."""
    arms = [
        design.Arm.of(**{item.name: choice})
        for item in fields(LEMSConfig)
        if item.metadata["kind"] is str and item.metadata["stage"] in ("tuning", "partition", "filters")
        for choice in item.metadata["allowed"]
        if choice != item.default
    ]
    return MultiSelect("Also compare with", arms, key="arms", placeholder="Nothing", help=HELP["arms"])


def _device() -> str:
    from fitting.devices import pick_device

    return str(pick_device("auto" if _USE_GPU.value else "cpu"))


@st.cache_resource(max_entries=64, show_spinner=False)
def _power_note(_chosen: Chosen, stage: str, counts: tuple[int, ...], seeds: int) -> str | None:
    return power_note(_chosen.dataset, counts, seeds)


@st.cache_resource(max_entries=64, show_spinner=False)
def _cautions(_chosen: Chosen, stage: str, config: LEMSConfig) -> list[str]:
    return backbone_class(config).cautions(config, list(_chosen.dataset.splits.values()))


@st.cache_resource(max_entries=64, show_spinner="Checking the settings…")
def _recipe(_chosen: Chosen, stage: str, config: LEMSConfig, device: str) -> Recipe:
    from fitting.devices import pick_device

    return Recipe.for_dataset(_chosen.dataset, stage, config, pick_device(device))
