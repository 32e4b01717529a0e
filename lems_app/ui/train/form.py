"""The Train page's second step: what to train, and with which settings."""

from dataclasses import dataclass, fields
from typing import Any

import streamlit as st

from bitext import InputError
from bitext.datasets import word_list
from lems_app.experiments import estimates
from lems_app.experiments.request import Request
from lems_app.experiments.runs import RunRequest
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study import design
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.traam.request import TraamRequest
from lems_app.store import Store
from lems_app.store.manifest import LONGEST_NAME, checked_name
from lems_app.ui.glossary import HELP
from lems_app.ui.text import literal
from lems_app.ui.train.data import Chosen
from lems_app.ui.train.settings_form import changed_settings, settings_form
from lems_app.ui.train.start import Plan, start_button
from lems_core.backbone import resolve
from lems_core.config import MAX_FILTERS, PRESETS, LEMSConfig
from traam_core import BiparserConfig, TRAAMConfig
from traam_core.config import PRESETS as TRAAM_PRESETS

_KINDS = {
    "Run": "One model, to type sentences into and to see on the map.",
    "Study": "Many models beside their controls, to learn how many filters help.",
    "TRAAM": "Biparses the pairs, and learns which bilingual phrases behave alike.",
}
_STARTS = {"Run": "Start training", "Study": "Start the study", "TRAAM": "Start TRAAM"}
_OPTIONAL_VARIANTS = ["random", "mgmae", "enc-dec"]


def show_form(store: Store, chosen: Chosen | None) -> None:
    kind = st.segmented_control(
        "Train",
        list(_KINDS),
        default="Run",
        required=True,
        key="kind",
        bind="query-params",
        label_visibility="collapsed",
        width="stretch",
    )
    st.caption(_KINDS[kind])
    preset = st.segmented_control(
        "Preset",
        list(TRAAM_PRESETS if kind == "TRAAM" else PRESETS),
        default="default",
        required=True,
        key="preset",
        width="stretch",
        help=HELP["preset"],
    )
    essentials, naming, starting = st.container(), st.container(), st.container(key="starting")
    folded = st.expander("More settings", key="more-settings")
    typed = naming.text_input(
        "Name", key="name", max_chars=LONGEST_NAME, placeholder="From the data and settings"
    )
    plan = None
    try:
        with essentials:
            form = {"Run": _run, "Study": _study, "TRAAM": _traam}[kind]
            plan = form(_Form(store, chosen, preset, typed.strip(), folded))
    except InputError as error:
        starting.error(literal(error), icon=":material/error:")
    with starting:
        configs = [TRAAMConfig, BiparserConfig] if kind == "TRAAM" else [LEMSConfig]
        if changed := [item for config in configs for item in changed_settings(config).items()]:
            st.caption(literal("Changed: " + ", ".join(f"{name}={value}" for name, value in changed)))
        start_button(store, plan, _STARTS[kind])


@dataclass(frozen=True)
class _Form:
    store: Store
    chosen: Chosen | None
    preset: str
    typed_name: str
    folded: Any  # the container for the settings that are folded away

    @property
    def name(self) -> str | None:
        return checked_name(self.typed_name) if self.typed_name else None

    def recipe(self, without: tuple[str, ...], **settings: Any) -> Recipe | None:
        """Draws the folded settings too, even if these are refused, or they could not be put right."""
        config = LEMSConfig.preset(self.preset)
        recipe = None
        try:
            config = LEMSConfig.preset(self.preset, **changed_settings(LEMSConfig, without) | settings)
            if self.chosen:
                recipe = _recipe(self.chosen, self.chosen.stage, config, _device())
        finally:
            with self.folded:
                settings_form(recipe.config if recipe else config, without)
                _device_box()
        return recipe

    def plan(self, request: Request, seconds: float) -> Plan:
        def stored() -> Request:
            assert self.chosen
            self.store.put_dataset(self.chosen.dataset)
            if isinstance(request, StudyRequest):
                request.check(self.store)
            return request

        finished = request.finished(self.store)
        return Plan(seconds=seconds, device=request.device, id=request.id, finished=finished, request=stored)


def _run(form: _Form) -> Plan | None:
    filters = st.number_input(
        "Filters", 1, MAX_FILTERS, LEMSConfig.filters, key="filters", help=HELP["filter"]
    )
    recipe = form.recipe(("filters",), filters=filters)
    if not (recipe and form.chosen):
        return None
    request = RunRequest(recipe, form.name)
    return form.plan(request, estimates.run_seconds(request, form.chosen.size, form.store))


def _study(form: _Form) -> Plan | None:
    left, right = st.columns(2)
    usual = f"{design.DEFAULT_COUNTS[0]}-{design.DEFAULT_COUNTS[-1]}"
    typed = left.text_input("Filter counts", usual, key="counts", help="Such as 1-6, or 1,2,4.")
    seeds = right.number_input(
        "Seeds", 1, design.MAX_SEEDS, design.DEFAULT_SEEDS, key="seeds", help=HELP["seeds"]
    )
    variants = st.pills(
        "Further models to compare with",
        _OPTIONAL_VARIANTS,
        selection_mode="multi",
        default=_OPTIONAL_VARIANTS,
        key="variants",
        help=f"{HELP['variants']} {HELP['baselines']}",
    )
    arms = form.folded.multiselect(
        "Also compare with", _arms(), key="arms", placeholder="Nothing", help=HELP["arms"]
    )
    recipe = form.recipe(("filters", "variant"), filters=1)
    counts = design.parse_counts(typed)
    if not (recipe and form.chosen):
        return None
    request = StudyRequest(recipe, counts, seeds, tuple(variants), tuple(arms), form.name)
    return form.plan(request, estimates.study_seconds(request, form.chosen.size, form.store))


def _traam(form: _Form) -> Plan | None:
    with form.folded:
        settings_form(TRAAMConfig.preset(form.preset))
        settings_form(BiparserConfig())
        _device_box()
    if not (chosen := form.chosen):
        return None
    config, name, device = (
        TRAAMConfig.preset(form.preset, **changed_settings(TRAAMConfig)),
        form.name,
        _device(),
    )
    biparser = BiparserConfig(**changed_settings(BiparserConfig))
    return Plan(
        seconds=estimates.traam_seconds(config, chosen.size),
        device=device,
        request=lambda: TraamRequest.of(
            form.store,
            chosen.dataset,
            config,
            biparser=biparser,
            word_list=word_list(chosen.dataset.name),
            device=device,
            name=name,
        ),
    )


def _arms() -> list[design.Arm]:
    """Each other way of clustering, tuning or starting the filters."""
    return [
        design.Arm.of(**{item.name: choice})
        for item in fields(LEMSConfig)
        if item.metadata["kind"] is str and item.metadata["stage"] in ("tuning", "partition", "filters")
        for choice in item.metadata["allowed"]
        if choice != item.default
    ]


def _device_box() -> None:
    st.toggle("Use a GPU if there is one", value=True, key="use-gpu")


def _device() -> str:
    from fitting.devices import pick_device

    return str(pick_device("auto" if st.session_state.get("use-gpu", True) else "cpu"))


@st.cache_resource(max_entries=64, show_spinner=False)
def _recipe(_chosen: Chosen, stage: str, config: LEMSConfig, device: str) -> Recipe:
    from fitting.devices import pick_device

    return Recipe(
        data=stage, config=resolve(config, _chosen.dataset.train, pick_device(device)), device=device
    )
