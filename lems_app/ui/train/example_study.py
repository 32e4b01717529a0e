"""One button on the Train page: a study on real data, small enough to wait for."""

import streamlit as st

from bitext.datasets import load_dataset
from bitext.named import NAMED_SETS
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.request import StudyRequest
from lems_app.jobs import submit
from lems_app.store import Store
from lems_app.ui.job_view import watch
from lems_app.ui.shell import guarded
from lems_core import LEMSConfig

_DATA, _WORDS, _COUNTS, _SEEDS = "g2p", 10_000, (1, 5, 10), 3


def offer_example_study(store: Store) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Run the pronunciation study", key="example-study", icon=":material/science:")
        download = "" if NAMED_SETS[_DATA].ready else " It first downloads 3 MB."
        st.caption(
            f"Do 5 or 10 filters beat one decoder on ten languages? {_WORDS:,} words of {_DATA} and {_SEEDS} "
            f"seeds, in under ten minutes on two cores.{download}"
        )
    if pressed:
        with guarded(), st.spinner("Reading the words…"):
            data = store.put_dataset(load_dataset([_DATA], limit=_WORDS))
            recipe = Recipe.of(store, data, LEMSConfig.preset("quick", beam=1))
            watch(submit(store, StudyRequest(recipe, _COUNTS, _SEEDS, ("random",))).id)
            st.rerun()
