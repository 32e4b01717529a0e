"""Home and the latent map, on runs at the edges. Each has too few sentences to start UMAP."""

import pytest
from streamlit.testing.v1 import AppTest

from bitext import Corpus, Dataset
from fitting import Monitor
from lems_app.bundled import BUNDLED
from lems_app.experiments.inspection import Inspection, inspect
from lems_app.experiments.new_test_set import EvaluationRequest
from lems_app.figures.maps.colourings import colourings_of
from lems_app.store import Store
from lems_app.ui.home.sentence_view import DETAILS
from lems_app.ui.shell import PAGES
from tests.tiny import tiny_request

PAIRS = [(f"שלום పైన w{n} w{n % 3}", f"t{n % 5} 猫 t{n % 2} .") for n in range(28)]
ODD = {
    "three pairs": (Dataset(name="a", train=Corpus.of(PAIRS[:3])), {"filters": 2}),
    "no T": (
        Dataset(name="b", train=Corpus.of(PAIRS[:24]), test=Corpus.of(PAIRS[24:])),
        {"variant": "enc-dec"},
    ),
    "many filters": (
        Dataset(name="c", train=Corpus.of(PAIRS[:24]), dev=Corpus.of(PAIRS[24:])),
        {"filters": 12},
    ),
}


def opened(name, store):
    dataset, settings = ODD[name]
    manifest = tiny_request(store, name, dataset, **settings).run(store, Monitor())
    app = AppTest.from_file(BUNDLED / "app.py", default_timeout=120)
    app.query_params["run"] = manifest.id
    return app.run()


def without_failure(app):
    app.run()
    assert [failure.value for failure in [*app.error, *app.exception]] == []


@pytest.mark.parametrize("name", ODD)
def test_every_view_of_an_odd_run_opens(name):
    app = opened(name, Store())
    assert any("UMAP needs at least" in caption.value for caption in app.caption)
    for tab, sentence in zip(DETAILS, ["w1", "?", "\u200d", "😀 " * 40, "שלום"], strict=True):
        app.text_input(key="sentence").set_value(sentence)
        app.session_state["memory"]["details"] = tab
        without_failure(app)

    app.switch_page(PAGES["Latent map"][0]).run()
    for colouring in ["correct", "score", "confidence", "length", *["weak"] * bool(ODD[name][0].held_out)]:
        app.selectbox(key="colour").set_value(colouring)
        without_failure(app)
    app.text_input(key="search").set_value("nowhere")
    without_failure(app)
    assert "No sentence is selected" in app.info[0].value
    app.session_state["memory"]["search-by"], app.session_state["memory"]["view-dimensions"] = (
        "Similarity",
        "3-D",
    )
    app.session_state["memory"]["view-space"] = "Before and after"
    without_failure(app)
    assert "Selected sentences" in [heading.value for heading in app.subheader]


def test_a_collapsed_space_and_an_overlong_sentence_say_what_to_do():
    app = opened("three pairs", Store())
    assert "has collapsed" in app.warning[0].value
    app.text_input(key="sentence").set_value("w1 " * 20_000).run()
    assert "Cut it into shorter ones" in app.error[0].value


def linked_map(manifest, **link):
    app = AppTest.from_file(BUNDLED / "app.py", default_timeout=120).switch_page(PAGES["Latent map"][0])
    app.query_params.update(run=manifest.id, **link)
    without_failure(app)
    [table] = [each.proto.body for each in app.get("html") if 'class="lems-selected"' in each.proto.body]
    for colouring in colourings_of(Inspection(Store(), manifest).view()):
        app.selectbox(key="colour").set_value(colouring)
        without_failure(app)
    return app, table


@pytest.mark.parametrize("references", [[[target for _, target in PAIRS]], []])
def test_the_map_opens_systems_with_no_model_on_what_a_link_chose(references):
    systems = {name: [f"{name} {n}" for n in range(len(PAIRS))] for name in ("first", "second")}
    stored = inspect([source for source, _ in PAIRS], systems, references)
    app, table = linked_map(stored.manifest, system="second", search="row=3,8-9")
    assert table.count("second") == 3 and "first" not in table
    assert "search-by" not in [each.key for each in app.get("button_group")]


def test_the_map_scores_by_the_users_measure_and_shows_its_name_as_text():
    columns = {
        "<b>mqm": [n % 2 * 0.5 + n / 1000 for n in range(len(PAIRS))],
        "odd": [n % 2 for n in range(28)],
    }
    stored = inspect([source for source, _ in PAIRS], {"a": [text for _, text in PAIRS]}, columns=columns)
    app, _ = linked_map(stored.manifest, search="odd=1")
    app.selectbox(key=f"measure-{stored.manifest.id}").set_value("<b>mqm")
    for lower, reading in [(False, "Higher than the rest: +0.501"), (True, "averages 0.514 against 0.013")]:
        app.session_state["memory"][f"lower-{stored.manifest.id}-<b>mqm"] = lower
        without_failure(app)
        html = "".join(each.proto.body for each in app.get("html"))
        assert reading in html and "&lt;b&gt;mqm" in html and "<b>mqm" not in html


def test_a_run_on_a_new_test_set_keeps_its_live_model():
    store = Store()
    run = tiny_request(store, "a", ODD["many filters"][0]).run(store, Monitor())
    kept = EvaluationRequest.of(store, run, Corpus.of(PAIRS[:12]), "new", "kept", "cpu").run(store, Monitor())
    app, _ = linked_map(kept, search="w1")
    app.session_state["memory"]["search-by"], app.session_state["memory"]["view-space"] = (
        "Similarity",
        "Before and after",
    )
    without_failure(app)
    assert any("most similar" in caption.value for caption in app.caption)
