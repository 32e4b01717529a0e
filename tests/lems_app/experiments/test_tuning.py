"""Tuning T, from the library to a stored run and its chart."""

import numpy as np
import pytest
import torch
from sklearn.metrics import silhouette_score
from streamlit.testing.v1 import AppTest

from bitext import Dataset
from bitext.generated.geography import demo_geography
from fitting.monitor import SILENT
from lems_app.experiments.runs import Run, RunRequest
from lems_app.experiments.stages import Recipe
from lems_app.figures.tuning import tuning_figure
from lems_app.store import Store
from lems_core import LEMS, LEMSConfig
from lems_core.backbone import load_backbone
from lems_core.tuning.history import TuningHistory

CONFIG = LEMSConfig(
    embedding=16,
    hidden=18,
    epochs=3,
    filter_epochs=1,
    beam=1,
    tuning="actor-critic",
    tuning_trials=9,
    target_silhouette=1,
)


@pytest.fixture(scope="module")
def data():
    demo = demo_geography()
    return Dataset(name="small", train=demo.train.take(range(80)), dev=demo.dev.take(range(10)))


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("tuning"), shipped=None)
    recipe = Recipe.of(store, store.put_dataset(data), CONFIG, "cpu")
    return Run(store, RunRequest(recipe).run(store, SILENT))


def history_with(run, **settings):
    return TuningHistory.load(run.recipe.varied(**settings).build("backbone", run.store, SILENT))


def test_the_run_has_the_best_t_that_the_agent_found(run, data):
    trials = run.model.tuning.searches["actor-critic"]
    assert trials.silhouette[trials.best] > trials.silhouette[0]
    vectors, labels = run.model.transform(data.train.sources), run.model.route(data.train.sources).argmax(1)
    assert silhouette_score(vectors, labels) == pytest.approx(trials.silhouette.max(), abs=1e-3)
    assert run.latent["effective_rank"] == pytest.approx(trials.effective_rank[trials.best], rel=1e-4)
    assert np.flatnonzero(np.isfinite(trials.score)).tolist() == np.unique(trials.leaders).tolist()


def test_random_search_gets_the_same_start_and_budget(run):
    agent, control = run.model.tuning.searches.values()
    assert len(agent.silhouette) == len(control.silhouette) == 1 + 9
    assert agent.silhouette[0] == control.silhouette[0]
    (alone,) = history_with(run, tuning="random-search").searches.values()
    assert np.array_equal(alone.silhouette, control.silhouette)


def test_only_t_changes_and_only_by_scaling(run):
    trained = load_backbone(run.store.path(run.manifest.stages["untuned"]), torch.device("cpu"))
    assert trained.tuning is None
    for name, tuned in run.model.fitted.backbone.network.state_dict().items():
        before = trained.network.state_dict()[name]
        assert torch.equal(tuned, before) != ("transform" in name)
        if "transform" in name and tuned.dim() == 2:
            assert torch.cosine_similarity(tuned, before).min() > 0.9999


def test_tuning_stops_at_the_target(run):
    trials = run.model.tuning.searches["actor-critic"]
    first_gain = np.unique(trials.leaders)[1]
    stopped = history_with(run, target_silhouette=trials.silhouette[first_gain]).searches["actor-critic"]
    assert len(stopped.silhouette) == first_gain + 1


def test_stages_are_shared_where_tuning_makes_no_difference(run):
    recipe = run.recipe
    assert recipe.varied(variant="random").backbone == recipe.backbone
    assert recipe.varied(variant="single").backbone == recipe.untuned.backbone != recipe.backbone
    assert recipe.varied(filters=3).backbone != recipe.backbone
    assert recipe.untuned.varied(tuning_trials=5).scores == recipe.untuned.scores


def test_the_library_tunes_alike_without_dev_and_keeps_the_course(run, data, tmp_path):
    LEMS(CONFIG, "cpu").fit(data.train).save(tmp_path)
    history = LEMS.load(tmp_path, "cpu").tuning
    stored = run.model.tuning.searches["actor-critic"]
    assert history.searches["actor-critic"].silhouette == pytest.approx(stored.silhouette)
    assert len(tuning_figure(history, "Exact match").layout.annotations) == 2


def test_the_chart_follows_the_best_trial_so_far(run):
    history = run.model.tuning
    lines = [trace for trace in tuning_figure(history, "Exact match").data if trace.mode == "lines"]
    assert len(lines) == 6
    assert np.array_equal(lines[0].y, np.maximum.accumulate(history.searches["actor-critic"].silhouette))
    assert np.isfinite(lines[2].y).all()


def page(history):
    from lems_app.ui.tuning_view import show_tuning

    show_tuning(history, "tuning")


@pytest.mark.parametrize(("target", "words"), [(1.0, "short of the target"), (-1.0, "already at the target")])
def test_the_view_says_how_the_tuning_ended(run, target, words):
    app = AppTest.from_function(page, args=(history_with(run, target_silhouette=target),)).run(timeout=60)
    assert not app.exception
    assert words in app.markdown[0].value
