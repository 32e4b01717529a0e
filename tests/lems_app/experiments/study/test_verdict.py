"""Reports and verdicts on made-up models, whose true scores are known."""

import json
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from lems_analysis.statistics import Estimate
from lems_app.experiments.study import tables
from lems_app.experiments.study.analysis import Outcome, analyse
from lems_app.experiments.study.design import Arm, cells
from lems_app.experiments.study.filter_matrix import FilterMatrix
from lems_app.experiments.study.power import minimum_detectable_effect
from lems_app.experiments.study.report import Diagnosis, Report
from lems_app.experiments.study.verdict import span, verdict
from lems_app.figures.spreadsheets import latex_bytes
from lems_core.config import ALL_VARIANTS, VARIANTS

SENTENCES = 400


def counts(right):
    return np.stack([right, np.ones_like(right)], axis=-1).astype(int)


def study(
    accuracy,
    *,
    seeds=5,
    splits=("dev", "test"),
    variants=VARIANTS,
    arms=(),
    rank=12.0,
    dataset="made up",
    tried=(2, 3, 4),
):
    """`accuracy(cell, split)` is a model's chance of being right on a sentence."""
    rng = np.random.default_rng(0)

    def outcome(cell):
        routed = np.arange(SENTENCES) % cell.filters
        # Every filter of lems is right on its own cluster alone; any other filter is always right.
        right = (routed == np.arange(cell.filters)[:, None]) | (cell.variant != "lems")
        return Outcome(
            statistics={s: {"exact": counts(rng.random(SENTENCES) < accuracy(cell, s))} for s in splits},
            labels=rng.permutation(routed) if cell.variant == "random" else routed,
            silhouette=1 / cell.filters if cell.filters > 1 else None,
            effective_rank=rank,
            bic=None,
            matrix=FilterMatrix(counts=counts(right), routed=routed, differs=np.arange(SENTENCES) < 100)
            if cell.filters > 1
            else None,
        )

    outcomes = {cell: [outcome(cell) for _ in range(seeds)] for cell in cells(tried, variants, arms)}
    sentences = {"train": SENTENCES} | dict.fromkeys(splits, SENTENCES)
    return analyse(outcomes, dataset=dataset, metric="exact", sentences=sentences, seeds=list(range(seeds)))


def latex(report):
    return latex_bytes(tables.summary(report), tables.caption(report)).decode()


def level(cell, split):
    return 0.5


def three_wins(cell, split):
    return 0.8 if (cell.variant, cell.filters) == ("lems", 3) else 0.5


def test_equal_models_give_no_win_and_one_decoder():
    report = study(level)
    assert report.recommended_filters == 1
    assert verdict(report).headline.startswith(
        f"No count beats one decoder here (k={report.best().filters}, the best on dev: "
    )
    assert not verdict(report).warnings


def test_a_real_gain_is_found_against_both_controls():
    report = study(three_wins)
    assert report.recommended_filters == 3
    assert report.best().against["single"].value == pytest.approx(30, abs=3)
    assert "3 filters beat one decoder here" in verdict(report).headline
    assert "random" not in verdict(report).headline and "random partition" in verdict(report).findings[0]
    assert "test confirms" in verdict(report).advice


def test_a_gain_that_random_shares_is_not_credited_to_the_clusters():
    report = study(lambda cell, split: 0.8 if cell.filters == 3 else 0.5)
    assert "but not a random partition" in verdict(report).headline


def by_variant(**accuracies):
    return lambda cell, split: accuracies.get(cell.variant, 0.5)


@pytest.mark.parametrize(
    ("wide", "said", "unsaid"),
    [
        (0.4, "failed as a control", "one wide decoder"),
        (0.6, "filters beat one wide decoder", "failed"),
        (0.9, "a model that a larger one beats", "failed"),
    ],
)
def test_nothing_is_claimed_over_a_control_that_is_worse_than_one_decoder(wide, said, unsaid):
    text = str(verdict(study(by_variant(lems=0.75, wide=wide, random=0.4), variants=ALL_VARIANTS)))
    assert said in text and unsaid not in text
    assert "random partition gain nothing" in text and "beat a random" not in text


@pytest.mark.parametrize(("score", "underfits"), [(52, True), (80, False), (None, False)])
def test_a_gain_on_a_model_that_underfits_is_warned_of(score, underfits):
    found = Diagnosis(training_loss=0.9, held_out_loss=1.0, target_information=90, training_score=score)
    warnings = verdict(replace(study(three_wins), diagnosis=found)).warnings
    assert any("underfits" in warning for warning in warnings) == underfits


def test_the_model_on_offer_is_the_one_that_the_headline_names():
    report = study(lambda cell, split: 0.8 if (cell.variant, split) == ("lems", "test") else 0.5, tried=[5])
    assert (report.recommended_filters, report.offered_filters) == (1, 5)
    assert verdict(report).headline.startswith("5 filters beat")
    assert verdict(report).advice == "The gain is clear only on test: on dev it is within chance."
    assert verdict(study(level, tried=[5])).headline.startswith("5 filters do not beat one decoder here (")


def test_routing_by_a_column_is_answered_beside_the_headline():
    arm = replace(Arm.of(route_by="language"), groups=3)
    words = verdict(
        study(lambda cell, split: 0.8 if cell.arm == arm and cell.filters > 1 else 0.5, arms=[arm])
    )
    assert words.routing[0].startswith("A filter for each value of language beats one decoder")
    assert "beats the 3 clusters that the model found" in words.routing[0] and not words.arms


@pytest.mark.parametrize(("seeds", "tried"), [(3, [2]), (5, [2, 3, 4])])
def test_the_gain_that_is_promised_beforehand_is_about_the_one_that_is_found(seeds, tried):
    # Two models that are each right at random, half the time, differ by 71 points on a sentence.
    promised = minimum_detectable_effect(71, SENTENCES, seeds, len(tried))
    gains = [row.against["single"] for row in study(level, seeds=seeds, tried=tried).rows_of("lems")]
    margin = np.mean([gain.interval[1] - gain.value for gain in gains])
    assert 0.5 < promised / (margin * 2.8 / 1.96) < 2


def test_the_choice_never_looks_at_test():
    winner = {"dev": 2, "test": 4}
    report = study(
        lambda cell, split: 0.8 if (cell.variant, cell.filters) == ("lems", winner[split]) else 0.5
    )
    assert report.recommended_filters == 2
    assert verdict(report).headline.startswith("The count chosen on dev does not beat one decoder")
    assert "k=4 does" in verdict(report).headline
    assert "test does not confirm" in verdict(report).advice


def test_a_missing_split_is_said():
    without_dev, without_test = study(three_wins, splits=["test"]), study(three_wins, splits=["dev"])
    assert without_dev.recommended_filters is None
    assert "no dev split" in verdict(without_dev).advice
    assert (without_test.split, without_test.recommended_filters) == ("dev", 3)
    assert "no test split" in verdict(without_test).advice


def test_one_seed_and_a_collapse_are_warned_of():
    words = verdict(study(three_wins, seeds=1, rank=1.2))
    assert "with this one seed" in words.headline
    assert "collapsed (effective rank 1.2)" in words.warnings[0]
    assert "cover only the choice of sentences" in words.warnings[1]


def test_data_that_is_too_easy_is_not_taken_for_evidence():
    [warning] = verdict(study(lambda cell, split: 1.0)).warnings
    assert warning.startswith("One decoder already scores 100.0 out of 100")
    assert not verdict(study(lambda cell, split: 0.97)).warnings


def test_losses_the_transform_and_silhouette_are_read_off():
    words = str(
        verdict(study(lambda cell, split: 0.95 - 0.15 * cell.filters - 0.2 * (cell.variant == "mgmae")))
    )
    assert "With 2, 3 or 4 filters the score is clearly below" in words
    assert "T, the layer between encoder and clusters, helps" in words
    assert "rises with silhouette" in words


def test_longer_training_in_an_arm_is_not_a_gain_from_filters():
    arm = Arm.of(filter_epochs=9)
    report = study(
        lambda cell, split: 0.8 if cell.arm == arm else 0.5, variants=["lems", "single"], arms=[arm]
    )
    [words] = verdict(report).arms
    assert words.startswith("Setting filter_epochs=9 helps")
    assert "does not beat one decoder with that setting" in words


def test_rows_measure_stability_disagreement_and_specialisation():
    report = study(level)
    lems, random = report.rows_of("lems")[0], report.rows_of("random")[0]
    assert (lems.stability, lems.disagreement) == (100, 25)
    assert random.stability == pytest.approx(0, abs=2)
    assert (lems.matrix, lems.matrix_sizes) == ([[100, 0], [0, 100]], [200, 200])
    assert (lems.specialisation.value, random.specialisation.value) == pytest.approx((100, 0))


def test_a_report_survives_json():
    report = study(three_wins, arms=[Arm.of(beam=1)])
    assert Report.from_json(json.loads(json.dumps(report.to_json(), allow_nan=False))) == report


def test_rounding_does_not_hide_which_side_of_zero_an_interval_ends():
    assert span(Estimate(value=0.3, interval=(0.02, 0.61), p_value=0.04)) == "+0.02 to +0.61"


def test_latex_keeps_text_as_text():
    text = latex(study(level, arms=[Arm.of(filter_epochs=9)], dataset=r"50%_\input{x}.tsv"))
    assert r"50\%\_\textbackslash{}input\{x\}.tsv" in text
    assert r"lems (filter\_epochs=9) & 2 & " in text
    assert {line.count(" & ") for line in text.splitlines() if line.endswith(r"\\")} == {8}


@pytest.mark.parametrize(
    ("training_loss", "information", "said", "unsaid"),
    [(0.2, 90, "model overfits", "are alike"), (0.9, 3, "are alike", "model overfits")],
)
def test_no_gain_is_explained_by_what_was_measured(training_loss, information, said, unsaid):
    found = Diagnosis(training_loss=training_loss, held_out_loss=1.0, target_information=information)
    text = str(verdict(replace(study(level), diagnosis=found)))
    assert said in text and unsaid not in text and "The smallest gain" in text
    assert said not in str(verdict(replace(study(three_wins), diagnosis=found)))


@pytest.mark.latex
def test_latex_compiles(tmp_path):
    report = study(
        level, arms=[Arm.of(filter_epochs=9)], dataset="é ß 50%_\\input{x} #$&~^<|> [a]\n\n\x1b.tsv"
    )
    (tmp_path / "study.tex").write_text(latex(report), "utf-8")
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{study}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    made = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True
    )
    assert made.returncode == 0, made.stdout[-1_000:].decode(errors="replace")
    assert re.findall(rb"Overfull.*", made.stdout) == []
