"""Home: type a sentence, and see what comes out, which filter handled it, and where it lands."""

import streamlit as st

from lems_app.experiments.summaries import has_memory
from lems_app.ui.groups import show_groups
from lems_app.ui.home.many_sentences import show_many
from lems_app.ui.home.memory_view import offer_correction, rows_drawn_on, show_memory
from lems_app.ui.home.sentence_view import DETAILS, show_result, show_welcome
from lems_app.ui.home.typing_box import ask, explain, show_trail, warm_up
from lems_app.ui.inputs import Tabs
from lems_app.ui.maps import shown_projection
from lems_app.ui.open_run import chosen_run, model_is_here, show_summary, warn_of_collapse
from lems_app.ui.shell import guarded, page

ABOUT = (
    "See what the model writes, which of its decoders handles the sentence, and where it lands on the map."
)


def show_home() -> None:
    with page("Home", ABOUT, heading="Try a sentence") as store:
        view = chosen_run(store)
        show_summary(view)
        warn_of_collapse(view)
        show_groups(view.run)
        if not model_is_here(view.run):
            st.stop()
        question = ask(view)

        explained, drawn = None, False
        left, right = st.columns(2, gap="medium")
        with left, guarded():
            if question.sentence:
                explained = explain(view, question)
                show_result(view, question.sentence, explained)
                offer_correction(view, explained)
            else:
                show_welcome(view)
        with right, guarded():
            projection = shown_projection(store, view.run.manifest, view.run.vectors_stage)
            refused = bool(question.sentence) and explained is None
            drawn = show_trail(view, projection, refused, rows_drawn_on(view, explained))

        remembers = has_memory(view.run.manifest) or view.run.recipe.corrections
        details = {"Memory": show_memory, **DETAILS} if remembers else DETAILS
        with Tabs([*details, "Many sentences"], key="details").opened() as tab, guarded():
            if tab not in details:
                show_many(view, question)
            elif explained is None:
                st.caption("This fills in once a sentence has an output.")
            else:
                details[tab](view, explained)

        if drawn and not question.sentence:
            warm_up(view)
