"""Home: type a sentence, and see what comes out, which filter handled it, and where it lands."""

import streamlit as st

from lems_app.ui.groups import show_groups
from lems_app.ui.home.many_sentences import show_many
from lems_app.ui.home.sentence_view import DETAILS, show_result, show_welcome
from lems_app.ui.home.typing_box import ask, explain, show_trail, warm_up
from lems_app.ui.inputs import Tabs
from lems_app.ui.maps import shown_projection
from lems_app.ui.open_run import chosen_atlas, model_is_here, show_summary, warn_of_collapse
from lems_app.ui.shell import guarded, page

ABOUT = (
    "See what the model writes, which of its decoders handles the sentence, and where it lands on the map."
)

with page("Home", ABOUT, heading="Try a sentence") as store:
    manifest, atlas = chosen_atlas(store)
    show_summary(atlas)
    warn_of_collapse(atlas)
    show_groups(atlas.evaluation)
    if not model_is_here(atlas.evaluation):
        st.stop()
    question = ask(atlas)

    explained, drawn = None, False
    left, right = st.columns(2, gap="medium")
    with left, guarded():
        if question.sentence:
            explained = explain(atlas, question)
            show_result(atlas, question.sentence, explained)
        else:
            show_welcome(atlas)
    with right, guarded():
        projection = shown_projection(store, manifest, manifest.stages["vectors"])
        drawn = show_trail(atlas, projection, refused=bool(question.sentence) and explained is None)

    with Tabs([*DETAILS, "Many sentences"], key="details").opened() as tab, guarded():
        if tab not in DETAILS:
            show_many(atlas, question)
        elif explained is None:
            st.caption("This fills in once a sentence has an output.")
        else:
            DETAILS[tab](atlas, explained)

    if drawn and not question.sentence:
        warm_up(atlas)
