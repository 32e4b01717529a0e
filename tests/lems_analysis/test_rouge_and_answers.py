import random

import pytest
from rouge_score.rouge_scorer import RougeScorer

from bitext import Corpus
from lems_analysis.metrics import Texts
from lems_analysis.scores import Scorer, corpus_scores

TEXT = "The the a An cat's cats mill, Mill. (river) café naïve 1,250 12 well-known U.S. — “bridge” on\nin"
WORDS = TEXT.split(" ")
ROUGES = ["rouge1", "rouge2", "rougeL"]
SUMMARIES = Scorer.for_files(
    Corpus(["The mill by the river was sold to some potters. " * 9], ["Potters have bought the old mill."])
)
ANSWERS = Scorer.for_files(Corpus(["Which river runs through Cairo?"], ["the Nile"]))


def scores(scorer, outputs, *references):
    return corpus_scores(scorer.statistics(Texts([""] * len(outputs), outputs, references)))


def random_rows(longest):
    """Outputs, and two references of which the second has gaps."""
    rng = random.Random(0)

    def texts(start):
        return [" ".join([*start, *rng.choices(WORDS, k=rng.randint(0, longest))]) for _ in range(300)]

    return texts([]), texts(["cats"]), [text if rng.random() < 0.5 else None for text in texts(["mill"])]


def test_each_task_gets_its_own_metrics():
    assert (SUMMARIES.main, ANSWERS.main) == ("rougeL", "exact_normalised")
    assert "f1" not in scores(SUMMARIES, ["a"], ["b"])
    assert "rouge1" not in scores(ANSWERS, ["a"], ["b"])


def test_rouge_equals_rouge_score():
    rows = random_rows(longest=25)
    peer = RougeScorer(ROUGES)
    each = [peer.score_multi(list(filter(None, texts)), output) for output, *texts in zip(*rows, strict=True)]
    ours = scores(SUMMARIES, *rows)
    for key in ROUGES:
        assert ours[key] == pytest.approx(100 * sum(row[key].fmeasure for row in each) / len(each))


@pytest.mark.parametrize(
    ("output", "reference", "same_in_latin"),
    [
        ("Мост снова открыт.", "Старый мост открыт", ("b x c", "a b c")),
        ("पुल फिर खुला।", "पुराना पुल खुला", ("b x c", "a b c")),
        ("桥又开了。", "老桥开了", ("b x c d", "a b c d")),
    ],
)
def test_rouge_keeps_the_words_of_other_scripts(output, reference, same_in_latin):
    ours, theirs = scores(SUMMARIES, [output], [reference]), RougeScorer(ROUGES).score(*same_in_latin[::-1])
    assert [ours[key] for key in ROUGES] == pytest.approx([100 * theirs[key].fmeasure for key in ROUGES])
    assert SUMMARIES.signatures([[reference]])["rougeL"].endswith("tok:unicode")


def test_answers_score_as_in_squad():
    from torchmetrics.functional.text import squad  # slow to import

    rows = random_rows(longest=2)
    answers = [list(filter(None, texts)) for texts in zip(*rows[1:], strict=True)]
    theirs = squad(
        [{"id": str(row), "prediction_text": text} for row, text in enumerate(rows[0])],
        [{"id": str(row), "answers": {"text": texts}} for row, texts in enumerate(answers)],
    )
    ours = scores(ANSWERS, *rows)
    assert ours["f1"] == pytest.approx(theirs["f1"].item(), abs=1e-3)
    assert 0 < ours["exact_normalised"] == pytest.approx(theirs["exact_match"].item(), abs=1e-3)


@pytest.mark.parametrize(
    ("output", "reference", "is_right"),
    [
        ("Nile.", "the Nile", True),
        ("It is the Nile.", "the Nile", False),
        ("1000", "1,000", True),
        ("35", "3.5", False),
        ("5", "-5", False),
        ("(a)", "A", True),
        ("", "A", False),
        ("-", "+", False),
        ("尼罗河。", "尼罗河", True),
    ],
)
def test_what_counts_as_the_same_answer(output, reference, is_right):
    found = scores(ANSWERS, [output], [reference])
    assert (found["exact_normalised"], found["exact"]) == (100 if is_right else 0, 0)


def test_answers_without_spaces_overlap_by_character():
    assert scores(ANSWERS, ["是尼罗河"], ["尼罗河"])["f1"] == pytest.approx(100 * 6 / 7)
