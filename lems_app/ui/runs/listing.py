"""The stored runs, each with its actions, and the way in for an exported one."""

from functools import partial
from io import BytesIO

import streamlit as st
from rich.filesize import decimal

from lems_app.experiments.inspection import with_corrected_scores
from lems_app.experiments.runs import Run
from lems_app.experiments.summaries import filter_names, summary
from lems_app.store import Manifest, Store
from lems_app.store.archive import SUFFIX, import_run, write_archive
from lems_app.store.manifest import KINDS, LONGEST_NAME
from lems_app.ui.downloads import file_stem
from lems_app.ui.inputs import Text, file_to_act_on, text_to_act_on
from lems_app.ui.job_view import result_links
from lems_app.ui.memory import memory
from lems_app.ui.open_run import model_is_here
from lems_app.ui.shell import guarded, link_to
from lems_app.ui.text import literal

_AT_A_TIME = 12
_LARGEST_UPLOAD_MB = 2000


def run_list(store: Store) -> None:
    if notice := memory().pop("runs-notice", None):
        st.success(literal(notice), icon=":material/check_circle:")
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = Text(
            "Find",
            key="runs-find",
            placeholder="Find by name or data",
            icon=":material/search:",
            label_visibility="collapsed",
        ).show()
        if st.button("Import", key="runs-import", icon=":material/upload:"):
            _import(store)
    for run_id, fault in store.unreadable().items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(literal(fault), icon=":material/warning:")
            if st.button("Delete", key=f"delete-{run_id}", disabled=store.is_shipped(run_id)):
                _delete(store, run_id, run_id)
    manifests = [
        run
        for run in store.manifests()
        if wanted.casefold() in f"{run.name} {run.id} {run.details.get('dataset')}".casefold()
    ]
    manifests.sort(key=lambda run: store.is_shipped(run.id))
    shown = memory().get("runs-shown", _AT_A_TIME)
    for manifest in manifests[:shown]:
        with guarded():
            _card(store, manifest)
    if len(manifests) > shown:
        st.button(
            f"Show more ({len(manifests) - shown} left)",
            on_click=memory().update,
            args=[{"runs-shown": shown + _AT_A_TIME}],
        )
    if not manifests:
        st.info("No run matches." if wanted else "There are no runs yet.")
    if not wanted and all(store.is_shipped(run.id) for run in manifests):
        link_to("Train", "Train a run of your own")


@st.cache_data(max_entries=256, show_spinner=False)
def _summary(_store: Store, _run: Manifest, key: str) -> str:
    return summary(with_corrected_scores(_store, _run))


def _card(store: Store, run: Manifest) -> None:
    demo = store.is_shipped(run.id)
    fixed = "A demo that comes with the app cannot be changed." if demo else None
    with st.container(border=True, gap="xsmall", key=f"card-{run.id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{literal(run.name)}**", width="content")
            st.badge(
                KINDS[run.kind],
                color="violet" if run.kind == "run" else "blue" if run.kind == "study" else "green",
            )
            st.space("stretch")
            st.caption(f"{'Demo' if demo else run.when} · {decimal(store.size(run))}", width="content")
        with guarded():  # A run that cannot be described can still be exported or deleted.
            st.caption(literal(_summary(store, run, repr(run))))
        with st.container(horizontal=True, vertical_alignment="center"):
            result_links(run)
            st.space("stretch")
            if st.button(
                "Rename",
                key=f"rename-{run.id}",
                icon=":material/edit:",
                type="tertiary",
                disabled=demo,
                help=fixed,
            ):
                _rename(store, run)
            if st.button("Export", key=f"export-{run.id}", icon=":material/download:", type="tertiary"):
                _export(store, run)
            if st.button(
                "Delete",
                key=f"delete-{run.id}",
                icon=":material/delete:",
                type="tertiary",
                disabled=demo,
                help=fixed,
            ):
                _delete(store, run.id, run.name)


@st.dialog("Rename")
@guarded()
def _rename(store: Store, run: Manifest) -> None:
    if (name := text_to_act_on("Name", run.name, "Save", max_chars=LONGEST_NAME)) is not None:
        _close(f"Renamed {run.name} to {store.rename(run.id, name).name}.")


@st.dialog("Export")
@guarded()
def _export(store: Store, run: Manifest) -> None:
    def contents() -> BytesIO:
        write_archive(store, run, file := BytesIO())
        return file

    store.stages_of(store.find(run.id))  # Damage is explained here; a failed download could not say why.
    st.markdown(
        f"One file of {decimal(store.size(run))} with the weights and scores of **{literal(run.name)}**, "
        "and **every sentence that it was trained and tested on**. Anyone with LEMS Explorer can import it."
    )
    file_name = (file_stem(run.name) or run.id) + SUFFIX
    st.download_button("Download", contents, file_name, "application/zip", on_click="ignore", type="primary")
    if run.kind == "run" and (opened := Run(store, run)).adapters and model_is_here(opened):
        st.markdown("Or one filter, as a PEFT adapter for plain transformers. It holds no sentences.")
        with st.container(horizontal=True):
            for index in opened.adapters:
                name = file_name.removesuffix(SUFFIX) + f"-filter-{index}.zip"
                st.download_button(
                    literal(filter_names(run)[index][:80]),
                    partial(opened.zipped_filter, index),
                    name,
                    on_click="ignore",
                )


@st.dialog("Delete")
@guarded()
def _delete(store: Store, run_id: str, name: str) -> None:
    st.markdown(f"Delete **{literal(name)}** for good? Other runs and studies are not affected.")
    if st.button("Delete for good", type="primary"):
        store.delete(run_id)
        _close(f"Deleted {name}.")


@st.dialog("Import")
@guarded()
def _import(store: Store) -> None:
    file = file_to_act_on(f"An exported run or study ({SUFFIX})", max_upload_size=_LARGEST_UPLOAD_MB)
    if file:
        with st.spinner("Checking it"):
            imported = import_run(store, file, file.name)
        _close(f"Imported {imported.name}.")


def _close(notice: str) -> None:
    memory()["runs-notice"] = notice
    st.rerun()
