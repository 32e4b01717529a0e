"""Home's controls, and the trail of sentences that have been typed."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import streamlit as st

from bitext import InputError
from lems_analysis.clusters import short_examples
from lems_analysis.projection import Projection
from lems_analysis.view import SystemView
from lems_app.figures.maps.latent_map import MOST_WITHOUT_WEBGL, latent_map
from lems_app.figures.maps.marks import Stop, with_cluster_names, with_numbered_rings, with_trail
from lems_app.figures.markup import shortened
from lems_app.ui.chart import chart, chart_width
from lems_app.ui.inputs import Select, Text, menu
from lems_app.ui.memory import memory
from lems_app.ui.text import literal

if TYPE_CHECKING:
    from lems_core.explanation import BriefExplanation

_TRAIL = 12
_GEOGRAPHY = [
    "Which rivers run through Texas?",
    "How many people live in Chicago?",
    "What is the capital of the state with the most people?",
]


@dataclass(frozen=True)
class Question:
    sentence: str
    filter: int | None
    prefix: str

    @property
    def steering(self) -> str:
        parts = []
        if self.filter is not None:
            parts.append(f"filter {self.filter} writes every output")
        if self.prefix:
            parts.append(f"every output starts with “{self.prefix[:200]}”")
        return "; ".join(parts)


def ask(view: SystemView) -> Question:
    run_id, examples = view.evaluation.id, _examples(view, view.evaluation.id)
    sentence = Text(
        "Sentence",
        key="sentence",
        in_address=True,
        placeholder="Type a sentence, and press Enter",
        label_visibility="collapsed",
        icon=":material/edit:",
    )
    forced = Select(
        "Force a filter",
        {number: f"Filter {number}" for number in range(view.evaluation.filters)},
        first=None,
        placeholder="Let the router choose",
        key=f"force-filter-{run_id}",
        help="Have this filter write the output, wherever the sentence is routed.",
    )
    prefix = Text(
        "Force the start of the output", key=f"force-start-{run_id}", help="The filter goes on from here."
    )

    def stop_steering() -> None:
        forced.reset()
        prefix.reset()

    with st.container(horizontal=True):
        sentence.show()
        menu("Steer", [forced, prefix], key="steer", icon=":material/tune:")
    question = Question(sentence.value.strip(), forced.value, prefix.value.strip())
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="examples"):
        st.caption("Try", width="content")
        for index, example in enumerate(examples):
            label = literal(shortened(example, 60))
            st.button(label, key=f"example-{index}", on_click=sentence.set, args=[example])
    slot = st.empty()  # always there, since a chart that moves down the page starts afresh
    if question.steering:
        with slot.container(horizontal=True, vertical_alignment="center", key="steering"):
            st.markdown(
                f":violet[:material/tune: **Steered:**] {literal(question.steering)}", width="content"
            )
            st.button("Stop steering", on_click=stop_steering, type="tertiary", icon=":material/close:")
    return question


@st.cache_resource(max_entries=8, show_spinner=False)
def _examples(_view: SystemView, run_id: str) -> list[str]:
    about_geography = _view.run.manifest.details["dataset"] in (
        "demo-geography",
        "geoquery",
        "geoquery-600",
    )
    return _GEOGRAPHY if about_geography else short_examples(_view.evaluation, 4)


def explain(view: SystemView, question: Question) -> "BriefExplanation":
    """Also moves the sentence to the end of the trail, or off it if it is refused."""
    trail = _trail(view)
    trail.pop(question.sentence, None)
    explained = _explanation(view, view.evaluation.id, question.sentence, question.filter, question.prefix)
    trail[question.sentence] = explained
    for old in list(trail)[:-_TRAIL]:
        del trail[old]
    return explained


def warm_up(view: SystemView) -> None:
    """Load the model behind a page that is already drawn, while its reader thinks of a sentence."""
    with suppress(InputError):
        _explanation(view, view.evaluation.id, view.evaluation.table["source"].iloc[0][:80], None, "")


@st.cache_resource(max_entries=64, show_spinner=False)
def _explanation(
    _view: SystemView, run_id: str, sentence: str, forced: int | None, prefix: str
) -> "BriefExplanation":
    from lems_core import explanation

    return explanation.explain(_view.run.model.fitted, sentence, forced, prefix)


def _trail(view: SystemView) -> dict[str, "BriefExplanation"]:
    return memory().setdefault(f"trail-{view.evaluation.id}", {})


def show_trail(view: SystemView, projection: Projection, refused: bool, drawn_on: dict[int, int]) -> bool:
    """Whether the browser has drawn the map yet. An earlier star would be taken for a refused sentence's."""
    drawing, trail = f"{view.evaluation.id} {projection.method}", _trail(view)
    stops = []
    for text, explained in trail.items():
        x, y = projection.place(
            explained.latent, [(near.row, near.similarity) for near in explained.neighbours]
        ).tolist()
        stops.append(Stop(text=text, filter=explained.routed_filter, point=(x, y)))
    figure = _map(view, projection, drawing)
    if drawn_on:
        figure = with_numbered_rings(figure, projection, drawn_on)
    figure, stops = (figure, []) if refused else (with_trail(figure, stops), stops)
    chart(figure, key="sentence-map", view=drawing, measure=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        dots = f"{min(len(view.evaluation), MOST_WITHOUT_WEBGL):,} sentences"
        st.caption(
            f"{dots}. The star is yours: edit it, and it moves."
            if stops
            else f"{dots}. Yours will be a star."
        )
        if len(stops) > 1:
            st.button("Clear trail", on_click=trail.clear, type="tertiary")
    return chart_width("sentence-map") is not None


@st.cache_resource(max_entries=4, show_spinner=False)
def _map(_view: SystemView, _projection: Projection, drawing: str) -> dict[str, Any]:
    figure = latent_map(_view, {"": _projection}, most=MOST_WITHOUT_WEBGL, height=380).to_dict()
    return with_cluster_names(figure, _view, _projection)
