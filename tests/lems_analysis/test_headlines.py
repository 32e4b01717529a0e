"""Verdicts and headlines claim no more than was measured."""

from dataclasses import replace

import numpy as np
import pytest
import scipy

from bitext.outputs import Span
from lems_analysis.analysis import Analysis
from lems_analysis.headlines import headlines, verdict
from lems_analysis.regressions import verdicts
from lems_analysis.view import SystemView
from tests.in_memory import evaluation_of


def sums(count, wrong, copies=1):
    """`new` gets the first `wrong` sums wrong."""
    sources = [f"What is {row} plus {row}?" for row in range(count)] * copies
    right = [str(2 * row) for row in range(count)]
    systems = {"old": right * copies, "new": (["7777"] * wrong + right[wrong:]) * copies}
    return Analysis(evaluation_of(sources, right * copies, systems))


def prose(systems, columns=None):
    references = [f"le chat numéro {row} dort dans la grande maison" for row in range(60)]
    sources = [f"cat number {row} sleeps in the big house" for row in range(60)]
    outputs = {name: [*map(change, references)] for name, change in systems.items()}
    return Analysis(evaluation_of(sources, references, outputs, columns))


def told(view):
    return " ".join(f"{each.text} {each.detail}" for each in headlines(view))


@pytest.mark.parametrize(
    ("count", "wrong", "copies"), [(2, 2, 1), (3, 3, 10), (200, 4, 1), (200, 5, 1), (200, 6, 1), (6, 6, 1)]
)
def test_a_few_changed_answers_are_judged_as_the_sign_test_does(count, wrong, copies):
    analysis, exact = sums(count, wrong, copies), scipy.stats.binomtest(0, wrong).pvalue
    found = verdicts(analysis, "old")["new"]
    assert found.outcome == ("worse" if exact < 0.05 else "tie")
    assert (found.overall.gain.interval[1] < 0) == found.regressed == (exact < 0.05)
    assert bool(analysis.ranking(analysis.metric())[0].ties) == (exact >= 0.05)
    if exact >= 0.05:
        assert found.overall.gain.p_value == pytest.approx(exact)


def test_a_metric_that_is_zero_for_both_does_not_object():
    view = SystemView.of(sums(40, 20), "new", "old")
    assert view.evaluation.scores("old")["bleu"] == 0
    assert "but" not in verdict(view, "old", "new")[0]


def test_headlines_name_their_system_and_the_range_that_people_were_asked_about():
    text = told(SystemView.of(prose({"old": str, "new": lambda text: ""})).against_best)
    assert "No output of old is flagged." in text and "gaps of 8 or more" in text


def test_a_tie_on_two_documents_says_why():
    analysis = prose(
        {"old": str, "new": lambda text: text[:25] if "3" in text else text},
        {"document": ["a"] * 30 + ["b"] * 30},
    )
    outcome, figures = verdict(SystemView.of(analysis, "new", "old"), "old", "new")
    assert outcome.startswith("Neither") and "only 2 documents" in figures


def test_scores_with_gaps_say_which_sentences_count():
    scores = np.random.default_rng(0).random((3, 60)).tolist()
    columns = {"comet:a": scores[0], "comet:b": scores[1], "comet:c": [None] * 30 + scores[2][30:]}
    text = told(SystemView.of(prose(dict.fromkeys("abc", str), columns), "a", "c"))
    assert "covers the 30 sentences" in text and "on 30 of the 60 test sentences" in text
    assert "They tie by BLEU too." in text


def test_scores_on_different_sentences_do_not_lead():
    columns = {"comet:old": [0.5] * 30 + [None] * 30, "comet:new": [None] * 30 + [0.9] * 30}
    found = verdicts(prose({"old": str, "new": lambda text: text[:25]}, columns), "old")["new"]
    assert (found.overall.metric, found.outcome) == ("bleu", "worse")
    assert len(found.fallen) == 60 and np.all(np.diff(found.view.values[found.fallen]) >= 0)


def test_a_gap_of_typography_is_not_said_to_be_one_that_people_notice():
    view = SystemView.of(prose({"old": str, "new": str.upper}), "new", "old")
    outcome, figures = verdict(view, "old", "new")
    assert "only typography" in outcome and "people" not in figures


def test_marked_errors_have_a_headline():
    marks = [Span(row=row, category="accuracy/addition", severity="major", origin="mqm") for row in (1, 1, 4)]
    text = told(SystemView.of(Analysis(replace(prose({"new": str}).evaluation, spans={"new": marks}))))
    assert "MQM raters marked errors in 2 outputs of new. The commonest: accuracy/addition (3)." in text
    assert "No output" not in text


def test_the_errors_that_a_judge_marked_are_told():
    marks = [Span(row=3, category="accuracy/mistranslation", origin="judge")]
    text = told(SystemView.of(Analysis(replace(prose({"new": str}).evaluation, spans={"new": marks}))))
    assert "The judge marked errors in 1 output of new." in text and "judge meaning" not in text


@pytest.mark.parametrize(
    ("encoder_kinds", "judged", "expected"),
    [
        ([], None, "They do not judge meaning."),
        (["omission"], None, "The encoder looks for text"),
        ([], [0.0] * 58 + [None] * 2, "The judge found no error in the 58 outputs that it scored."),
        ([], [0.0] * 59 + [-5.0], "They do not judge meaning."),  # scores alone, with no marked errors
    ],
)
def test_a_summary_with_no_errors_says_who_looked_for_them(encoder_kinds, judged, expected):
    evaluation = prose({"new": str}, {"judge:new": judged} if judged else None).evaluation
    text = told(SystemView.of(Analysis(replace(evaluation, encoder_kinds=encoder_kinds))))
    assert expected in text
    assert ("judge meaning" in text) == ("judge meaning" in expected)


def test_without_references_the_order_of_the_systems_does_not_decide_the_task():
    sources = [f"the cat number {row} sleeps in the big house all day long" for row in range(30)]
    whole = [f"le chat numéro {row} dort dans la grande maison toute la journée" for row in range(30)]
    systems = [("cut", [text[:14] for text in whole]), ("whole", whole)]
    tasks = {evaluation_of(sources, None, dict(order)).task for order in (systems, systems[::-1])}
    assert tasks == {evaluation_of(sources, None, {"whole": whole}).task}
    assert tasks != {evaluation_of(sources, None, dict(systems[:1])).task}


@pytest.mark.parametrize(("is_of_answers", "main"), [(False, "bleu"), (True, "exact_match")])
def test_a_rare_exact_match_of_whole_sentences_does_not_lead(is_of_answers, main):
    def old(text):
        return (
            text.split()[3] if is_of_answers else text if " 7 " in text else text.replace("grande", "belle")
        )

    matched = [float(row == 7) for row in range(60)]
    columns = {"exact_match:old": matched, "exact_match:new": [0.0] * 60}
    assert prose({"old": old, "new": lambda text: text[:20]}, columns).metric().key == main
