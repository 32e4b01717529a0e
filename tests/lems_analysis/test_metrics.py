"""Scores that were once wrong, against sacreBLEU, and what any metric gets with no code of its own."""

import numpy as np
import pytest
import sacrebleu

from lems_analysis.analysis import Analysis
from lems_analysis.evaluation import units_of
from lems_analysis.headlines import headlines, verdict
from lems_analysis.metrics import METRICS, Metric, ngrams
from lems_analysis.view import SystemView
from lems_app.figures.errors import scores_table, systems_table
from lems_app.figures.maps.colourings import colouring_of
from tests.in_memory import evaluation_of

LONG = [f"the small boat number {n} drifts slowly down the wide brown river" for n in range(30)]
SOURCES = [f"le bateau {n} descend lentement la riviere" for n in range(30)]
WRITTEN = {  # model-written: a reference, and an output
    "ko-mecab": [
        ("아이들이 공원에서 공을 차고 있습니다.", "아이들은 공원에서 공을 차고 있어요."),
        ("내일 아침에 비가 많이 온다고 합니다.", "내일 아침에는 비가 많이 온답니다."),
    ],
    "ja-mecab": [
        ("子どもたちが公園でボールを蹴っています。", "子供たちは公園でボールを蹴っている。"),
        ("明日の朝は雨がたくさん降るそうです。", "明日の朝は雨がたくさん降るらしい。"),
        ("天気予報", "天気予報"),
    ],
}


def test_a_sentence_with_fewer_references_does_not_escape_the_brevity_penalty():
    short = [" ".join(text.split()[:5]) for text in LONG]
    second = [f"{text} today" if row % 3 == 0 else "" for row, text in enumerate(LONG)]
    evaluation = evaluation_of(SOURCES, LONG, {"a": short}, more_references=[second])
    filled = [text or first for text, first in zip(second, LONG, strict=True)]
    assert evaluation.scores("a")["bleu"] == pytest.approx(sacrebleu.corpus_bleu(short, [LONG, filled]).score)
    assert "nrefs:var" in evaluation.signatures["bleu"]


def test_a_blank_row_is_no_exact_match():
    written = [LONG[0], *["something else entirely"] * 29]
    evaluation = evaluation_of(["", *SOURCES], ["", *LONG], {"a": ["", *written]})
    assert evaluation.scores("a") == evaluation_of(SOURCES, LONG, {"a": written}).scores("a")
    assert evaluation.scores("a")["exact"] == pytest.approx(100 / 30)


@pytest.mark.parametrize("tokeniser", WRITTEN)
def test_korean_and_japanese_are_cut_into_words_as_sacrebleu_cuts_them(tokeniser):
    references, written = map(list, zip(*WRITTEN[tokeniser], strict=True))
    evaluation, theirs = (
        evaluation_of(SOURCES[: len(written)], references, {"a": written}),
        sacrebleu.BLEU(tokenize=tokeniser),
    )
    assert evaluation.scores("a")["bleu"] == pytest.approx(theirs.corpus_score(written, [references]).score)
    assert evaluation.signatures["bleu"] == theirs.get_signature().format()


def test_a_chinese_sentence_among_english_ones_is_cut_as_chinese():
    reference, written = "孩子们正在公园里踢足球。", "孩子们正在公园里踢篮球。"
    evaluation = evaluation_of(SOURCES, [reference, *LONG[1:]], {"a": [written, *LONG[1:]]})
    expected = sacrebleu.sentence_bleu(written, [reference], tokenize="zh").score
    assert evaluation.values("a", METRICS["bleu"])[0] == pytest.approx(expected) and expected > 50
    assert "tok:13a+zh" in evaluation.signatures["bleu"]


def test_blocks_of_text_change_no_count(monkeypatch):
    written = [text.replace("brown", "green") for text in LONG]
    whole = evaluation_of(SOURCES, LONG, {"a": written}).systems["a"].statistics
    monkeypatch.setattr(ngrams, "_BLOCK", 150)
    np.testing.assert_equal(evaluation_of(SOURCES, LONG, {"a": written}).systems["a"].statistics, whole)


def two_systems(times=1):
    """`b` is right on four more sentences and wrong on one more."""
    a, b = (
        [text if row in right else "a boat is on the water" for row, text in enumerate(LONG)]
        for right in (range(10), range(1, 14))
    )
    return SOURCES * times, LONG * times, {"a": a * times, "b": b * times}


@pytest.mark.parametrize("documents", [None, {"doc_id": np.arange(300) // 2}])
def test_copies_of_a_source_are_no_new_evidence(documents):
    once = documents and {"doc_id": np.arange(30) // 2}
    few, many = (
        SystemView.of(Analysis(evaluation_of(*two_systems(times), columns)), "b", "a").gap()
        for times, columns in [(1, once), (10, documents)]
    )
    assert few.favours == many.favours == 0
    assert many.gain.interval == pytest.approx(few.gain.interval)


def test_a_copy_belongs_to_the_document_of_the_first():
    assert units_of(["a", "b", "c"]) is None
    assert units_of(["a", "", "a", ""]).tolist() == [0, 1, 0, 2]
    assert units_of(["a", "b", "c", "a", "d"], ["x", "x", "y", "y", ""]).tolist() == [0, 0, 1, 0, 2]


def test_the_same_outputs_tie_with_themselves_whatever_references_each_run_had():
    written = [text.replace("wide brown", "broad muddy") for text in LONG]
    one, two = (
        evaluation_of(SOURCES, LONG, {"a": written}, more_references=more) for more in ([], [written])
    )
    for ours, theirs in [(one, two), (two, one)]:
        view = SystemView.of(Analysis(ours).with_run(theirs, "other"), "a", "other")
        assert [pair.gain.value for pair in view.gaps] == [0, 0, 0]


@pytest.mark.parametrize(("name", "sign"), [("comet", 1), ("metricx", -1)])
@pytest.mark.parametrize("references", [LONG, None])
def test_given_scores_lead_and_rank_the_systems(name, sign, references):
    sources, _, systems = two_systems()
    noise = np.random.default_rng(0).random((2, 30))
    columns = {f"{name}:b": 5 + noise[0], f"{name}:a": 5 + noise[1] + sign}
    view = SystemView.of(Analysis(evaluation_of(sources, references, systems, columns))).against_best
    assert (view.system, view.against, view.metric.key) == ("a", "b", name)
    assert headlines(view)[0].text.startswith(
        f"a scores {'higher' if sign > 0 else 'better'} than b by {name}"
    )
    assert view.gap().gain.value == pytest.approx(noise[1].mean() + sign - noise[0].mean())


def test_a_gap_that_is_only_typography_is_called_so():
    references = [f"l’enfant numéro {n} voit l’arbre qu’il aime près de l’eau" for n in range(30)]
    systems = {"curly": references, "straight": [text.replace("’", "'") for text in references]}
    view = SystemView.of(Analysis(evaluation_of(LONG, references, systems)), "curly", "straight")
    outcome, figures = verdict(view, "A", "B")
    assert (
        "much of the gap is only typography" in outcome and "+0.0 (+0.0 to +0.0), which is a tie" in figures
    )
    sources, references, systems = two_systems()
    real = SystemView.of(Analysis(evaluation_of(sources, references, systems | {"b": references})), "b", "a")
    assert "typography" not in verdict(real, "A", "B")[0]


def test_a_new_metric_needs_only_its_class_and_its_line(monkeypatch):
    class Padding(Metric):
        def counts(self, texts, conventions):
            return np.array(
                [
                    (len(output), len(source))
                    for source, output in zip(texts.sources, texts.outputs, strict=True)
                ]
            )

    metric = Padding(
        key="padding", name="Padding", about="", lower_is_better=True, overlap=False, bounds=(0, 999)
    )
    monkeypatch.setitem(METRICS, "padding", metric)
    kinds = {"kind": ["x", "y"] * 15}
    systems = {
        "long": [f"{text} {text}" if row % 2 else text for row, text in enumerate(LONG)],
        "short": LONG,
    }
    analysis = Analysis(evaluation_of(SOURCES, LONG, systems, kinds))
    view = SystemView.of(analysis, measure="padding").against_best
    assert verdict(view, "long", "short")[0].startswith("short scores better than long by Padding")
    assert "Padding" in systems_table(view).frame and scores_table(view).frame["Metric"][0] == "Padding"
    assert analysis.slices("long", key="padding").slices[0].query == "kind=y"
    assert colouring_of(view.alone, "score").values[0] == pytest.approx(100 * len(LONG[0]) / len(SOURCES[0]))
