"""A system's view, its selections and its map, on made-up translations whose faults are planted."""

import base64
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from PIL import Image
from sklearn.metrics import silhouette_samples

from bitext import Corpus
from lems_analysis.analysis import Analysis
from lems_analysis.clusters import cluster_labels, describe_clusters, effect_of_transform
from lems_analysis.evaluation import Evaluation
from lems_analysis.exports import vectors_parquet
from lems_analysis.projection import pca
from lems_analysis.scores import Scorer
from lems_analysis.selections import contrast, finding_of, rests_on_scores, worst_first
from lems_analysis.view import SystemView
from lems_app.figures.maps.colourings import colouring_of, colourings_of
from lems_app.figures.maps.latent_map import latent_map
from lems_app.figures.theme import cluster_colour
from tests.in_memory import view_of

TRAIN, DECODED, HELD_OUT = 400, 50, 300


@pytest.fixture(scope="module")
def view():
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
            "column:score": range(count),
            "genre": [f"g{row % 14}" for row in range(count)],
        }
    )
    pairs, rows = (
        Corpus(frame["source"].tolist(), frame["reference"].tolist()),
        frame.dropna().index.to_numpy(),
    )
    scorer = Scorer.for_corpus(pairs)
    after = (random.normal(size=(count, 6)) + 6 * snowy[:, None]).astype(np.float16)
    evaluation = Evaluation(
        name="snow",
        table=frame.drop(columns="output"),
        systems={"ours": scorer.scored(frame["output"][rows].tolist(), pairs, rows)},
        scorer=scorer,
        signatures={},
        spaces={"before": random.normal(size=(count, 6)).astype(np.float16), "after": after},
        split="dev",
        filters=3,
    )
    return SystemView.of(Analysis(evaluation))


def contrast_on_dev(view, chosen):
    return contrast(view, chosen, view.evaluation.tested, test=True)


def bleu(frame):
    return sacrebleu.corpus_bleu(
        frame["output"].tolist(), [frame["reference"].tolist()], tokenize="none"
    ).score


def test_a_slice_has_sacrebleus_score(view):
    chosen, frame = view.matching('"snow"'), view.sentences
    found = contrast_on_dev(view, chosen)
    assert found.inside == pytest.approx(bleu(frame[chosen & view.evaluation.tested]))
    assert found.outside == pytest.approx(bleu(frame[~chosen & view.evaluation.tested]))
    assert found.outside - found.inside > found.margin
    seen = contrast(view, chosen, view.evaluation.trained)
    assert seen.inside == pytest.approx(bleu(frame[chosen & ~view.evaluation.tested].dropna()))


def test_against_another_system_a_slice_has_the_gap_between_sacrebleus_scores(view):
    evaluation, frame, chosen = view.evaluation, view.sentences, view.matching('"snow"')
    rows = np.flatnonzero(evaluation.tested)[::2]
    other = frame.iloc[rows].assign(output=lambda some: some["reference"].str.rsplit(n=1).str[0])
    pairs = Corpus(frame["source"].tolist(), frame["reference"].tolist())
    systems = {
        **evaluation.systems,
        "theirs": evaluation.scorer.scored(other["output"].tolist(), pairs, rows),
    }
    paired = SystemView.of(Analysis(replace(evaluation, systems=systems)), "ours", "theirs")
    found = contrast_on_dev(paired, chosen)
    for gap, side in [(found.inside, chosen[rows]), (found.outside, ~chosen[rows])]:
        assert gap == pytest.approx(bleu(frame.iloc[rows[side]]) - bleu(other[side]))
    assert found.outside - found.inside > found.margin


def test_the_worst_of_many_lassos_over_noise_is_seldom_a_finding():
    """Documents differ by chance, and each lies together on the map."""
    findings = 0
    for seed in range(20):
        random, documents = np.random.default_rng(seed), np.arange(400) // 5
        points = random.random((80, 2))[documents] + random.normal(size=(400, 2)) / 50
        right = random.random(400) < random.beta(6, 1.5, 80)[documents]
        sources = [f"s{row}" for row in range(400)]
        outputs = np.where(right, "f(a)", "g(b)").tolist()
        view = view_of(sources, ["f(a)"] * 400, outputs, columns={"document": documents})
        discs = np.linalg.norm(points - random.random((50, 1, 2)), axis=2) < random.uniform(0.1, 0.4, (50, 1))
        found = [each for each in (contrast_on_dev(view, disc) for disc in discs) if each and each.margin]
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
def test_a_query_that_rests_on_scores_is_known(view, query, by_score):
    assert rests_on_scores(view, query, view.matching(query)) == by_score


def test_slices_too_small_or_too_large_to_compare(view):
    rows = np.arange(len(view.evaluation))
    assert contrast_on_dev(view, rows < TRAIN) is None
    assert contrast_on_dev(view, rows < TRAIN + 3).margin is None
    assert contrast_on_dev(view, rows >= 0).outside is None


def test_the_planted_fault_is_the_first_lead(view):
    lead = view.findings.slices[0]
    assert np.array_equal(view.matching(lead.query), view.matching('"snow"'))
    assert finding_of(view, view.matching('"snow"')) == lead
    assert finding_of(view, view.matching('"snow" length>8')) is None


def test_a_users_own_measure_scores_colours_and_orders_a_selection():
    """Counts of errors for two sentences in three, and more of them where the source has snow."""
    random, rows = np.random.default_rng(0), np.arange(300)
    snowy, rated = rows % 5 == 0, rows % 3 > 0
    faults = np.where(rated, random.poisson(np.where(snowy, 900, 200)), np.nan)
    sources = [f"s{row} {'snow' if bad else 'sun'}" for row, bad in zip(rows, snowy, strict=True)]
    view = view_of(sources, None, ["x"] * 300, "-faults", columns={"faults": faults, "document": rows // 2})
    found = contrast_on_dev(view, snowy)
    assert found.sentences == (snowy & rated).sum()
    assert (found.inside, found.outside) == pytest.approx(
        [np.nanmean(faults[each]) for each in (snowy, ~snowy)]
    )
    assert 100 < found.margin < found.inside - found.outside
    assert contrast_on_dev(view, ~rated) is None
    assert (
        finding_of(view, view.matching(view.findings.slices[0].search)).rows == rows[snowy & rated].tolist()
    )
    assert np.array_equal(faults[worst_first(view, rows >= 0)], -np.sort(-faults), equal_nan=True)
    assert np.array_equal(colouring_of(view, "score").values, faults, equal_nan=True)
    assert rests_on_scores(view, "faults>500", view.matching("faults>500"))


def test_a_split_has_sacrebleus_score(view):
    assert view.evaluation.scores("ours")["bleu"] == pytest.approx(
        bleu(view.sentences[view.evaluation.tested])
    )


def test_cluster_cards(view):
    _, snow, empty = describe_clusters(view)
    members = (view.sentences["filter"] == 1).to_numpy()
    assert cluster_labels(view)[1].startswith("snow")
    assert snow.size == members.sum()
    assert snow.borderline == view.sentences["confidence"][members].nsmallest(3).index.tolist()
    expected = silhouette_samples(view.evaluation.vectors.astype(float), members)[members]
    assert snow.silhouettes == pytest.approx(np.sort(expected)[::-1], abs=1e-4)
    assert (empty.size, empty.tested, empty.typical) == (0, None, [])
    (before, _), (after, _) = effect_of_transform(view)
    assert before < 0.1 < 0.6 < after


def test_searches(view):
    frame = view.sentences
    assert view.matching("'S .").all()
    assert not view.matching("w.*(").any()
    assert view.matching("genre=g1").sum() == len(view.evaluation) / 14
    assert np.array_equal(view.matching("length>9"), frame["source"].str.count(" ") > 9)
    assert view.matching('"w1"').sum() == sum("w1" in text.split() for text in frame["source"])


def test_exports_are_spelt_as_the_corpus_is_and_lose_no_column(view):
    saved = pd.read_parquet(io.BytesIO(vectors_parquet(view, {"genre": np.zeros((len(view.evaluation), 2))})))
    assert saved["source"].equals(view.evaluation.table["source"])
    assert saved["column:score"].equals(view.evaluation.table["column:score"])
    assert saved["column:genre"].equals(view.evaluation.table["genre"])
    assert np.array_equal(np.stack(saved["vector_before_t"]), view.evaluation.spaces["before"])


@pytest.mark.parametrize("dimensions", [2, 3])
def test_every_colouring_draws_each_sentence_once_in_its_place(view, dimensions):
    shown = pca(view.evaluation.vectors, dimensions)
    for key in colourings_of(view):
        colouring = colouring_of(view, key)
        figure = latent_map(
            view, {"": shown}, colouring=colouring, chosen=view.evaluation.tested, density=True
        )
        traces = [trace for trace in figure.data if len(trace.customdata)]
        rows = np.concatenate([trace.customdata for trace in traces])
        assert sorted(rows) == list(range(len(view.evaluation))), key
        assert np.array_equal(np.concatenate([trace.x for trace in traces]), shown.points[rows, 0])
        assert sorted(traces[0].customdata) == list(range(TRAIN))
        assert len(traces) <= 11
        clusters = {group.colour for group in colouring.groups} & set(map(cluster_colour, range(10)))
        assert bool(clusters) == (key == "cluster")


def test_zooming_draws_the_points_in_view_over_the_density_of_all(view):
    shown = pca(view.evaluation.vectors)
    x, y = shown.points.T

    def drawn(window):
        figure = latent_map(view, {"": shown}, windows={"x": window}, density=True, most=100)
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
    assert colours == list(map(cluster_colour, view.sentences["filter"]))
