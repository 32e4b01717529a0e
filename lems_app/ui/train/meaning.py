"""The Train page's two ways to look for errors of meaning in systems' outputs: an encoder, and a judge."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from bitext.outputs import SystemOutputs
from lems_analysis.judge import KEY_VARIABLE, Endpoint
from lems_analysis.meaning import meaning_kinds
from lems_analysis.outputs import scorer_for
from lems_analysis.task import Task
from lems_app.experiments import estimates
from lems_app.experiments.annotations import judging
from lems_app.experiments.inspection import InspectionRequest
from lems_app.store import Store
from lems_app.ui.inputs import Text, Toggle
from lems_app.ui.text import literal
from lems_app.ui.train.start import Plan
from lems_core.sentence_encoder import LABSE, LABSE_BYTES, EncoderVersion

_LABSE_SIZE = f"{LABSE_BYTES / 1e9:.1f} GB"


def with_meaning(store: Store, plan: Plan, data: SystemOutputs, vectors: np.ndarray | None) -> Plan | None:
    """Shows the choices, and adds them to the plan. There is none while a judge is only half named."""
    task, seconds, download = _task(plan.request.id, data), plan.seconds, None
    options: dict[str, Any] = {}
    if meaning_kinds(task):
        about = "An encoder compares each output with its source, on this machine. It needs no references."
        if Toggle("Find hallucinations and omissions", key="outputs-encoder", help=about).show():
            options["encoder"] = LABSE
            seconds += estimates.encoder_seconds(data)
            if not EncoderVersion.find(LABSE).files.has("model.safetensors"):
                download = f"{LABSE} ({_LABSE_SIZE})"
        st.caption(f"With LaBSE, for 109 languages. It is downloaded once: {_LABSE_SIZE}.")
    about = (
        "It marks each output's errors, which gives the metric judge. Any server with OpenAI's chat protocol "
        f"will do: Ollama, vLLM, llama.cpp or a hosted one. Start the app with its key in {KEY_VARIABLE}."
    )
    if Toggle("Ask a language model to judge", key="outputs-judge", help=about).show():
        url = Text("Its address", key="judge-url", placeholder="http://localhost:11434/v1").show()
        model = Text("Its model", key="judge-model", placeholder="As the server names it").show()
        if not (url.strip() and model.strip()):
            st.caption("Nothing is sent before you press the button.")
            return None
        work = judging(store, data, task, Endpoint.checked(url, model))
        st.markdown(f":material/send: {literal(work.announcement)}")
        options |= {"judge": url, "judge_model": model}
        seconds += estimates.judge_seconds(len(work.unsent))
    if not options:
        return plan
    return replace(
        plan,
        request=InspectionRequest.planned(data, vectors=vectors, **options),
        seconds=seconds,
        prepare=lambda name: InspectionRequest.of(store, data, vectors=vectors, name=name, **options),
        download=download,
    )


@st.cache_data(max_entries=4, show_spinner=False)
def _task(request_id: str, _data: SystemOutputs) -> Task:
    return scorer_for(_data).task
