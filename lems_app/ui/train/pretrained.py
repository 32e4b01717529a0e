"""The Train page for someone who has a pretrained model, or wants one."""

import streamlit as st

from lems_app.store import Store
from lems_app.ui.inputs import Select, Text
from lems_app.ui.shell import guarded
from lems_app.ui.text import literal
from lems_app.ui.train.form import Offer, show_form
from lems_app.ui.train.pairs import data_step
from lems_core import LEMSConfig
from lems_core.backbone import backbone_class

LABEL = "A pretrained model"
ABOUT = "See how it does on sentence pairs as it is, or give it a small adapter for each cluster of them."

# What each is good for, and a prompt that suits it.
_SUGGESTED = {
    "google-t5/t5-small": (
        "English to French, German or Romanian. The quickest.",
        "translate English to French:",
    ),
    "google/flan-t5-small": ("Follows short instructions in English.", "Translate to French:"),
    "Helsinki-NLP/opus-mt-en-fr": ("Translates one pair of languages. Change en-fr for others.", ""),
    "HuggingFaceTB/SmolLM2-135M-Instruct": (
        "A small chat model, which can spell any text.",
        "Translate to French:",
    ),
}
_ANOTHER = "Another model, or my own checkpoint"
_PRESETS = ("frozen", "memory", "quick", "default")


def show(store: Store) -> None:
    data, right = st.columns([5, 3], gap="large")
    with data:
        chosen = data_step()
    with right, guarded():
        st.subheader("2. Model", anchor=False)
        model = Select(
            "Model",
            [*_SUGGESTED, _ANOTHER],
            first=None,
            placeholder="Choose a model",
            key="model",
            label_visibility="collapsed",
        ).show()
        if model == _ANOTHER:
            model = Text("Its name on the hub, or its folder", key="own-model").show().strip()
        if not model:
            st.caption("Any encoder-decoder or chat model on the Hugging Face hub will do. These are small:")
            for name, (about, _) in _SUGGESTED.items():
                st.caption(f"**{literal(name.partition('/')[2])}**: {about}")
            return
        about, usual = _SUGGESTED.get(model, ("", ""))
        if about:
            st.caption(about)
        box = Text(
            "Prompt",
            first=usual,
            key=f"prompt-{usual}",
            placeholder="None",
            help="Goes before each source, or around it if it holds {}.",
        )
        if not (prompt := box.show()):
            config = LEMSConfig(model=model)
            for known in backbone_class(config).known_prompts(config):
                st.button(
                    literal(known),
                    key=f"prompt: {known}",
                    on_click=box.set,
                    args=[known],
                    icon=":material/add:",
                )
        st.subheader("3. What to train", anchor=False)
        hidden = ("frozen", *LEMSConfig(model=model).foreign_settings)
        settings = {"model": model, "prompt": prompt}
        show_form(
            store, chosen, Offer(kinds=("Run", "Study"), presets=_PRESETS, settings=settings, hidden=hidden)
        )
