"""The atlas and its slices, on made-up translations whose faults are planted."""

import base64
import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from PIL import Image
from sklearn.metrics import silhouette_samples

from lems_analysis.atlas import Atlas
from lems_analysis.evaluation import Outputs
from lems_analysis.executor import NO_EXECUTOR
from lems_analysis.projection import pca
from lems_analysis.scores import Scorer
from lems_analysis.slices import Slices
from lems_app.figures.maps.colourings import colouring_of, colourings_of
from lems_app.figures.maps.latent_map import latent_map
from lems_app.figures.theme import cluster_colour
from tests.in_memory import atlas_of

TRAIN, DECODED, HELD_OUT = 400, 50, 300


@pytest.fixture(scope="module")
def atlas():
    """Sentences about snow are their own cluster, and are translated badly. Cluster 2 is empty."""
    random, count = np.random.default_rng(0), TRAIN + HELD_OUT
    snowy = random.random(count) < 0.2
    words = [[f"w{word}" for word in random.integers(30, size=random.integers(5, 12))] for _ in range(count)]
    outputs = [
        " ".join("x" if random.random() < (0.4 if bad else 0.05) else word for word in sentence)
        for sentence, bad in zip(words, snowy, strict=True)
    ]
    frame = pd.DataFrame(
        {
            "split": ["train"] * TRAIN + ["dev"] * HELD_OUT,
            "source": [
                " ".join(s) + " snow" * int(bad) + " &apos;s ." for s, bad in zip(words, snowy, strict=True)
            ],
            "reference": [" ".join(sentence) for sentence in words],
            "output": [None if DECODED <= row < TRAIN else output for row, output in enumerate(outputs)],
            "filter": snowy.astype(int),
            "confidence": random.uniform(0.5, 1, count),
            "column:score": [str(row) for row in range(count)],
            "column:genre": [f"g{row % 14}" for row in range(count)],
        }
    )
    scorer, decoded = Scorer.suiting(frame["reference"].tolist()), frame.dropna()
    texts = decoded["output"].tolist()
    counts = scorer.statistics(texts, [decoded["reference"].tolist()])
    after = (random.normal(size=(count, 6)) + 6 * snowy[:, None]).astype(np.float16)
    return Atlas(
        SimpleNamespace(
            table=frame.drop(columns="output"),
            systems={"ours": Outputs(rows=decoded.index.to_numpy(), texts=texts, statistics=counts)},
            spaces={"before": random.normal(size=(count, 6)).astype(np.float16), "after": after},
            metric="bleu",
            clusters=3,
            executor=NO_EXECUTOR,
        )
    )


def bleu(frame):
    return sacrebleu.corpus_bleu(
        frame["output"].tolist(), [frame["reference"].tolist()], tokenize="none"
    ).score


def test_a_slice_has_sacrebleus_score(atlas):
    chosen, frame = atlas.matching('"snow"'), atlas.sentences
    found = Slices(atlas).contrast(chosen)
    assert found.inside == pytest.approx(bleu(frame[chosen & atlas.held_out]))
    assert found.outside == pytest.approx(bleu(frame[~chosen & atlas.held_out]))
    assert found.outside - found.inside > found.margin
    seen = Slices(atlas).contrast(chosen, held_out=False)
    assert seen.inside == pytest.approx(bleu(frame[chosen & ~atlas.held_out].dropna()))


def test_the_worst_of_many_lassos_over_noise_is_seldom_a_finding():
    """Documents differ by chance, and each lies together on the map."""
    findings = 0
    for seed in range(20):
        random, documents = np.random.default_rng(seed), np.arange(400) // 5
        points = random.random((80, 2))[documents] + random.normal(size=(400, 2)) / 50
        right = random.random(400) < random.beta(6, 1.5, 80)[documents]
        sources = [f"s{row}" for row in range(400)]
        outputs = np.where(right, "f(a)", "g(b)").tolist()
        slices = Slices(atlas_of(sources, ["f(a)"] * 400, outputs, columns={"document": documents}))
        discs = np.linalg.norm(points - random.random((50, 1, 2)), axis=2) < random.uniform(0.1, 0.4, (50, 1))
        found = [each for each in map(slices.contrast, discs) if each and each.margin]
        findings += any(abs(each.inside - each.outside) > each.margin for each in found)
    assert findings <= 1


@pytest.mark.parametrize(
    ("query", "by_score"),
    [
        *(
            (query, False)
            for query in ['"snow"', "snow", "length>9 genre=g1", "filter=1", "row<500", "has:rare"]
        ),
        *((query, True) for query in ["x", "score<50", "correct=no", "column:score>450", "row=450-500"]),
        *((query, True) for query in ["output:w1", '-reference:"w2"', "error:too_short", "snow or score>90"]),
    ],
)
def test_a_query_that_rests_on_scores_is_known(atlas, query, by_score):
    assert Slices(atlas).rests_on_scores(query, atlas.matching(query)) == by_score


def test_slices_too_small_or_too_large_to_compare(atlas):
    slices, rows = Slices(atlas), np.arange(len(atlas))
    assert slices.contrast(rows < TRAIN) is None
    assert slices.contrast(rows < TRAIN + 3).margin is None
    assert slices.contrast(rows >= 0).outside is None


def test_the_planted_fault_is_the_first_lead(atlas):
    lead = Slices(atlas).weakest[0]
    assert np.array_equal(atlas.matching(lead.query), atlas.matching('"snow"'))
    assert Slices(atlas).weak_slice(atlas.matching('"snow"')) == lead
    assert Slices(atlas).weak_slice(atlas.matching('"snow" length>8')) is None


def test_a_users_own_measure_scores_colours_and_orders_a_selection():
    """Counts of errors for two sentences in three, and more of them where the source has snow."""
    random, rows = np.random.default_rng(0), np.arange(300)
    snowy, rated = rows % 5 == 0, rows % 3 > 0
    faults = np.where(rated, random.poisson(np.where(snowy, 900, 200)), np.nan)
    sources = [f"s{row} {'snow' if bad else 'sun'}" for row, bad in zip(rows, snowy, strict=True)]
    atlas = atlas_of(sources, None, ["x"] * 300, columns={"faults": faults, "document": rows // 2})
    slices = Slices(atlas, key="-column:faults")
    found = slices.contrast(snowy)
    assert found.sentences == (snowy & rated).sum()
    assert (found.inside, found.outside) == pytest.approx(
        [np.nanmean(faults[each]) for each in (snowy, ~snowy)]
    )
    assert 100 < found.margin < found.inside - found.outside
    assert slices.contrast(~rated) is None
    assert slices.weak_slice(atlas.matching(slices.weakest[0].search)).rows == rows[snowy & rated].tolist()
    assert np.array_equal(faults[slices.worst_first(rows >= 0)], -np.sort(-faults), equal_nan=True)
    assert np.array_equal(colouring_of(slices, "score").values, faults, equal_nan=True)
    assert slices.rests_on_scores("faults>500", atlas.matching("faults>500"))


def test_a_split_has_sacrebleus_score(atlas):
    assert atlas.split_scores == pytest.approx({"dev": bleu(atlas.sentences[atlas.held_out])})


def test_cluster_cards(atlas):
    _, snow, empty = Slices(atlas).clusters
    members = (atlas.sentences["filter"] == 1).to_numpy()
    assert atlas.labels[1].startswith("snow")
    assert snow.size == members.sum()
    assert snow.borderline == atlas.sentences["confidence"][members].nsmallest(3).index.tolist()
    expected = silhouette_samples(atlas.vectors.astype(float), members)[members]
    assert snow.silhouettes == pytest.approx(np.sort(expected)[::-1], abs=1e-4)
    assert (empty.size, empty.held_out, empty.typical) == (0, None, [])
    (before, _), (after, _) = Slices(atlas).effect_of_transform
    assert before < 0.1 < 0.6 < after


def test_searches(atlas):
    frame = atlas.sentences
    assert atlas.matching("'S .").all()
    assert not atlas.matching("w.*(").any()
    assert atlas.matching("genre=g1").sum() == len(atlas) / 14
    assert np.array_equal(atlas.matching("length>9"), frame["source"].str.count(" ") > 9)
    assert atlas.matching('"w1"').sum() == sum("w1" in text.split() for text in frame["source"])


def test_exports_are_spelt_as_the_corpus_is_and_lose_no_column(atlas):
    saved = pd.read_parquet(io.BytesIO(atlas.parquet({"genre": np.zeros((len(atlas), 2))})))
    assert saved["source"].equals(atlas.evaluation.table["source"])
    assert saved["column:score"].equals(atlas.evaluation.table["column:score"])
    assert saved["column:genre"].equals(atlas.evaluation.table["column:genre"])
    assert np.array_equal(np.stack(saved["vector_before_t"]), atlas.evaluation.spaces["before"])


@pytest.mark.parametrize("dimensions", [2, 3])
def test_every_colouring_draws_each_sentence_once_in_its_place(atlas, dimensions):
    shown, slices = pca(atlas.vectors, dimensions), Slices(atlas)
    for key in colourings_of(slices):
        colouring = colouring_of(slices, key)
        figure = latent_map(atlas, {"": shown}, colouring=colouring, chosen=atlas.held_out, density=True)
        traces = [trace for trace in figure.data if len(trace.customdata)]
        rows = np.concatenate([trace.customdata for trace in traces])
        assert sorted(rows) == list(range(len(atlas))), key
        assert np.array_equal(np.concatenate([trace.x for trace in traces]), shown.points[rows, 0])
        assert sorted(traces[0].customdata) == list(range(TRAIN))
        assert len(traces) <= 11
        clusters = {group.colour for group in colouring.groups} & set(map(cluster_colour, range(10)))
        assert bool(clusters) == (key == "cluster")


def test_zooming_draws_the_points_in_view_over_the_density_of_all(atlas):
    shown = pca(atlas.vectors)
    x, y = shown.points.T

    def drawn(window):
        figure = latent_map(atlas, {"": shown}, windows={"x": window}, density=True, most=100)
        return set(np.concatenate([trace.customdata for trace in figure.data])), figure.layout.images[0]

    sample, image = drawn(shown.bounds)
    low, high = np.quantile(x, [0.3, 0.4])
    inside = set(np.flatnonzero((x >= low) & (x <= high)))
    assert len(sample) == 100 and not inside <= sample
    assert drawn([[low, high], shown.bounds[1]])[0] == inside

    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(image.source.partition(",")[2]))))
    down, across = (
        (image.y - y) / image.sizey * pixels.shape[0],
        (x - image.x) / image.sizex * pixels.shape[1],
    )
    under = pixels[down.astype(int), across.astype(int)]
    assert under[:, 3].min() > 0 and (pixels[..., 3] == 0).any()
    colours = [f"#{bytes(pixel[:3]).hex()}" for pixel in under]
    assert colours == list(map(cluster_colour, atlas.sentences["filter"]))
