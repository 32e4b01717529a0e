from collections import Counter

import numpy as np
import pytest
import sacrebleu

from bitext import InputError
from lems_analysis.analysis import Analysis
from lems_analysis.exports import disagreements
from lems_analysis.headlines import verdict
from lems_analysis.metrics.bleu import tokeniser
from lems_analysis.view import SystemView
from tests.in_memory import evaluation_of

COUNT = 300


@pytest.fixture(scope="module")
def data():
    """`twin` is as good as `good`. `faulty` is too, but halves questions and writes `uh` for `t1`."""
    random = np.random.default_rng(0)
    words = [[f"t{word}" for word in random.zipf(1.3, random.integers(6, 14)) % 500] for _ in range(COUNT)]
    questions = random.random(COUNT) < 0.2

    def outputs():
        return [
            " ".join(f"x{random.integers(999)}" if random.random() < 0.1 else w for w in each)
            for each in words
        ]

    faulty = [
        text[: len(text) // 2] if asks else text for text, asks in zip(outputs(), questions, strict=True)
    ]
    systems = {
        "faulty": [f"{text} ".replace("t1 ", "uh ") for text in faulty],
        "good": outputs(),
        "twin": outputs(),
    }
    letters = str.maketrans("0123456789t", "abcdefghijs")
    sources = [
        " ".join(each).translate(letters) + ".?"[int(asks)]
        for each, asks in zip(words, questions, strict=True)
    ]
    columns = {
        "genre": np.arange(COUNT) % 2,
        "mqm:good": random.random(COUNT) + 2 * (np.arange(COUNT) % 2),
        "twin.mqm": random.random(COUNT),
        "rating": random.random(COUNT),
    }
    return sources, [" ".join(each) for each in words], systems, columns


@pytest.fixture(scope="module")
def analysis(data):
    return Analysis(evaluation_of(*data))


def test_the_table_has_sacrebleus_scores_and_the_ties(analysis, data):
    *tied, last = analysis.ranking(analysis.metric("bleu"))
    assert (last.system, last.places, last.ties) == ("faulty", (3, 3), [])
    assert [each.places for each in tied] == [(1, 2), (1, 2)]
    assert analysis.ranking(analysis.metric("chrf"))[-1].score == pytest.approx(
        sacrebleu.corpus_chrf(data[2]["faulty"], [data[1]]).score
    )


def test_slices_alone_and_against_another(analysis):
    assert analysis.slices("faulty").slices[0].query == '"?"'
    assert analysis.slices("good").slices == analysis.slices("good", "twin").slices == []
    loss, gain = analysis.slices("faulty", "good").slices[0], analysis.slices("good", "faulty").slices[0]
    assert loss.query == gain.query == '"?"' and loss.delta.value == -gain.delta.value < 0


def test_groups_hold_the_mean_of_the_sentences_that_their_queries_find(analysis, data):
    scores = np.array(
        [sacrebleu.sentence_chrf(*pair).score for pair in zip(data[2]["good"], zip(data[1]), strict=True)]
    )
    groups = SystemView.of(analysis, "good").groups
    assert {each.by for each in groups} == {"", "genre", "length"}
    for each in groups:
        assert each.mean.value == pytest.approx(scores[SystemView.of(analysis).matching(each.query)].mean())


def test_scores_made_elsewhere_take_chrfs_place(analysis):
    assert analysis.slices("good", key="+mqm").slices[0].query == "genre=0"
    assert analysis.slices("good", key="-mqm").slices[0].query == "genre=1"
    assert SystemView.of(analysis, "good", "twin", "mqm").groups[0].mean.value == pytest.approx(1, abs=0.1)
    with pytest.raises(InputError, match="faulty has no measure mqm"):
        analysis.slices("faulty", key="mqm")
    with pytest.raises(InputError, match="rating:good and rating:twin"):
        analysis.slices("good", "twin", "rating")


def test_missed_and_overused_words(analysis, data):
    found = SystemView.of(analysis, "faulty").usage
    assert (found.missed[0].text, found.missed[0].in_outputs) == ("t1", 0)
    assert found.missed[0].in_references == " ".join(data[1]).split().count("t1")
    assert found.overused[0].text == "uh"
    between = SystemView.of(analysis, "good", "twin").usage
    assert between.missed == between.overused == []


def test_word_accuracy_by_frequency(analysis, data):
    totals = Counter(" ".join(data[1]).split())
    pairs = zip(data[2]["good"], data[1], strict=True)
    right = sum(
        (Counter(output.split()) & Counter(reference.split()) for output, reference in pairs), Counter()
    )
    once = [word for word, count in totals.items() if count == 1]
    band = SystemView.of(analysis, "good").frequencies[0]
    assert (band.frequency, band.words) == ("1", len(once))
    assert band.recall == pytest.approx(100 * sum(right[word] for word in once) / len(once))


def test_a_verdict_names_a_metric_that_disagrees():
    references = [f"alpha{n} bravo{n} charlie{n} delta{n} echo{n} foxtrot{n}" for n in range(60)]
    systems = {
        "misspelt": [text.replace(" ", "s ") for text in references],
        "halved": [" ".join(text.split()[:3]) + " x y z" for text in references],
    }
    view = SystemView.of(Analysis(evaluation_of(references, references, systems)), "halved", "misspelt")
    outcome, _ = verdict(view, "A", "B")
    assert outcome.startswith("B scores higher than A by BLEU, but chrF (-")
    assert "shows A ahead" in outcome


def test_without_references(data):
    analysis = Analysis(evaluation_of(data[0], None, data[2]))
    assert (
        SystemView.of(analysis, "faulty").frequencies == SystemView.of(analysis, "faulty").usage.missed == []
    )
    assert analysis.slices("faulty").slices[0].query == '"?"'
    view = SystemView.of(analysis, "faulty", "good")
    assert view.usage.overused[0].text == "uh"
    assert verdict(view, "A", "B")[0] == "A scores higher than B by Share with no flagged error."
    assert len(disagreements(view)) > COUNT / 2


def test_tokenising_word_by_word_is_sacrebleus_13a():
    random, theirs = np.random.default_rng(0), sacrebleu.BLEU().tokenizer
    pieces = [*"aé1 .,-'\n\t\u00a0(&", " ", "&amp;", "<skipped>"]
    for _ in range(3_000):
        text = "".join(random.choice(pieces, 8))
        assert tokeniser("13a")(text).split() == theirs(text).split()
