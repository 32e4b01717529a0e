import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA

from lems_analysis import projection
from lems_analysis.projection import Projection, pca
from lems_app.experiments import maps
from lems_app.experiments.maps import ProjectionRequest, stored_umap
from lems_app.experiments.results import save_vectors
from lems_app.jobs import Job
from lems_app.jobs.worker import run_here
from lems_app.store import Manifest, Store, stage_id


def islands(count, seed=0):
    random = np.random.default_rng(seed)
    island = np.arange(count) % 3
    return (8 * np.eye(3, 12)[island] + random.normal(size=(count, 12))).astype(np.float16), island


@pytest.mark.parametrize("dimensions", [2, 3])
def test_pca_agrees_with_scikit_learn(dimensions):
    vectors, _ = islands(200)
    ours, theirs = pca(vectors, dimensions), PCA(dimensions).fit(vectors.astype(float))
    assert np.abs(ours.points) == pytest.approx(np.abs(theirs.transform(vectors.astype(float))), abs=1e-2)
    assert ours.variance == pytest.approx(theirs.explained_variance_ratio_.sum(), abs=1e-4)
    assert ours.place(vectors[7].astype(np.float32), []) == pytest.approx(ours.points[7], abs=1e-4)


def test_pca_of_a_sample_places_every_sentence(monkeypatch):
    monkeypatch.setattr(projection, "FITTED", 100)
    vectors, island = islands(900)
    points = pca(vectors).points
    centres = np.array([points[island == number].mean(axis=0) for number in range(3)])
    assert np.array_equal(np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1), island)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_identical_vectors_still_give_a_map(count):
    shown = pca(np.ones((count, 4), np.float16), 3)
    assert np.array_equal(shown.points, np.zeros((count, 3)))
    assert (shown.trust is None) == (count < 4)


def test_trust_tells_a_faithful_map_from_a_shuffled_one():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 200)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    circle = np.vstack([circle, -circle]).astype(np.float32)
    faithful = Projection(method="umap", points=circle, vectors=circle)
    shuffled = replace(faithful, points=np.random.default_rng(1).permutation(circle))
    assert (faithful.trust.trustworthiness, faithful.trust.kept) == pytest.approx((1, 1), abs=0.01)
    assert (shuffled.trust.trustworthiness, shuffled.trust.kept) == pytest.approx((0.5, 0), abs=0.05)


def test_a_new_sentence_lands_on_an_island_and_never_between_two():
    points = np.array([[0, 0], [0.4, 0], [0, 0.4], [10, 10], [10, 10.4]])
    shown = Projection(method="umap", points=points, vectors=np.zeros((5, 4)))
    split = [(3, 0.81), (0, 0.8), (1, 0.8), (2, 0.8), (4, 0.79)]
    assert shown.place(np.zeros(4), split) == pytest.approx(points[:3].mean(axis=0))
    assert shown.place(np.zeros(4), [(3, 1.0), *split[1:]]) == pytest.approx(points[3], abs=1e-3)


def test_umap_is_a_stage_that_runs_on_one_backbone_share(lems_home):
    store, stage = Store(lems_home, None), stage_id("vectors", made="here")
    vectors, island = islands(90)
    store.build(stage, lambda out, work: save_vectors([(vectors, vectors)], out))
    first, second = (
        ProjectionRequest(
            store.save(Manifest(id=stage_id("run", n=n), kind="run", name=n, stages={})).id, stage
        )
        for n in "ab"
    )
    # Interpreting UMAP on 30 points is quicker than compiling it. The other 60 are placed.
    script = f"""
from fitting import Monitor
from lems_analysis import projection
from lems_app.experiments.maps import ProjectionRequest
from lems_app.store import Store
projection.FITTED = 30
ProjectionRequest.from_json({first.to_json()}).run(Store(), Monitor())
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})

    assert second.finished(store)
    folder = store.path(store.get(first.owner).stages["projection"])
    for space, dimensions in [("after", 2), ("before", 3)]:
        points = stored_umap(folder, vectors, space, dimensions).points
        gaps = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(90)
        assert points.shape == (90, dimensions)
        assert (island[gaps.argmin(axis=1)] == island).mean() > 0.9


def test_a_map_whose_run_is_deleted_meanwhile_ends_well(lems_home, monkeypatch):
    store, stage, (vectors, _) = Store(lems_home, None), "vectors-1", islands(9)
    store.build(stage, lambda out, work: save_vectors([(vectors, vectors)], out))
    store.save(Manifest(id="run-1", kind="run", name="a", stages={"vectors": stage}))
    monkeypatch.setattr(maps, "umap_points", lambda *_: store.delete("a") or {"after 2": np.zeros((9, 2))})
    run_here(store, request := ProjectionRequest("run-1", stage), lambda status: None)
    assert Job(store, request.id).status().state == "done" and not store.manifests()
