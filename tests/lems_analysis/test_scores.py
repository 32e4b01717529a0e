import random
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu

from bitext import Corpus
from bitext.datasets import load_facts
from lems_analysis.executor import NO_EXECUTOR
from lems_analysis.metrics import Texts
from lems_analysis.scores import Scorer, corpus_scores
from lems_analysis.vectors import effective_rank, silhouette
from lems_core.geo import Geobase


def scorer_of(targets, executor=NO_EXECUTOR):
    return Scorer.for_corpus(Corpus(targets, targets), executor)


def counts(scorer, outputs, references):
    return scorer.statistics(Texts([""] * len(outputs), outputs, references))


def scores(outputs, references, executor=NO_EXECUTOR):
    return corpus_scores(counts(scorer_of(references, executor), outputs, [references]))


@pytest.mark.parametrize(("ending", "tokeniser"), [(" .", "none"), (".", "13a")])
def test_bleu_and_chrf_are_sacrebleus_corpus_scores(ending, tokeniser):
    rng = random.Random(0)
    outputs, references = (
        [" ".join(rng.choices(["le", "chat", "dort"], k=rng.randint(2, 12))) + ending for _ in range(40)]
        for _ in range(2)
    )
    found = scores(outputs, references)
    assert found["bleu"] == pytest.approx(
        sacrebleu.corpus_bleu(outputs, [references], tokenize=tokeniser).score
    )
    assert found["chrf"] == pytest.approx(sacrebleu.corpus_chrf(outputs, [references]).score)
    assert (
        f"nrefs:1|case:mixed|eff:no|tok:{tokeniser}|"
        in scorer_of(references).signatures([references])["bleu"]
    )


@pytest.mark.parametrize(
    ("units", "tokeniser"), [(["a ", "bc ", "d, ", "é. "], "13a"), ("狗在雪跑。AI 3", "zh")]
)
def test_several_references_some_missing_and_empty_outputs_are_scored_as_sacrebleu_does(units, tokeniser):
    rng = random.Random(1)
    outputs, first, second = (
        ["".join(rng.choices(units, k=rng.randint(least, 14))).strip() for _ in range(200)]
        for least in (0, 4, 4)
    )
    references = [first, [text if row % 3 else None for row, text in enumerate(second)]]
    scorer = replace(scorer_of(first), bleu_tokeniser=tokeniser)
    found = corpus_scores(counts(scorer, outputs, references))
    for name, metric in {"bleu": sacrebleu.BLEU(tokenize=tokeniser), "chrf": sacrebleu.CHRF()}.items():
        assert found[name] == pytest.approx(metric.corpus_score(outputs, references).score)
        assert scorer.signatures(references)[name] == metric.get_signature().format()


def test_chinese_with_many_latin_names_is_still_chinese():
    references = [
        "请在 Settings > General 中打开 Wi-Fi",
        "MacBook Pro Retina 已经发布",
        "无法打开 {file_name_with_path}",
        "请预订会议室。",
    ]
    outputs = [text.replace("打开", "开启") for text in references]
    found = corpus_scores(counts(scorer_of(references), outputs, [references]))
    assert found["bleu"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [references], tokenize="zh").score)


def test_decomposed_references_match_composed_outputs():
    assert scores(["café au lait"], [unicodedata.normalize("NFD", "café au lait")])["exact"] == 100


def test_token_accuracy_counts_reference_tokens_in_place_over_the_whole_split():
    found = scores(["a x c d e", "b", "z"], ["a b c d", "a b", "z"])
    assert (found["token"], found["exact"]) == pytest.approx((100 * 4 / 7, 100 / 3))


def test_denotation_accepts_another_form_of_the_answer_and_no_malformed_one():
    geobase = Geobase.from_text(load_facts("demo-geography"))
    reference = "answer(A,(state(A),next_to(A,B),const(B,stateid(maine))))"
    outputs = ["answer(A,const(A,stateid('new hampshire')))", reference[:-1], "answer(A,state(A))", reference]
    found = scores(outputs, [reference] * 4, geobase)
    assert (found["denotation"], found["exact"]) == (50, 25)


@pytest.mark.parametrize(
    ("target", "main", "tokeniser"),
    [
        ("Un chien court dans la neige.", "bleu", "13a"),
        ("f ( g ( x ) , y )", "exact", "none"),
        ("walked", "exact", None),
        ("一只狗在雪地里跑。", "bleu", "zh"),
        ("犬が雪の中を走っている。", "bleu", "ja-mecab"),
        ("개 한 마리가 눈 속을 달린다.", "bleu", "ko-mecab"),
        ("สุนัขตัวหนึ่งวิ่งอยู่ในหิมะ", "bleu", "char"),
    ],
)
def test_the_main_metric_suits_the_targets(target, main, tokeniser):
    scorer = scorer_of([target] * 3)
    assert scorer.main == main
    assert tokeniser in (None, scorer.bleu_tokeniser)


def test_effective_rank_is_the_participation_ratio():
    points = np.random.default_rng(0).normal(size=(500, 6)) * [3, 2, 1, 1, 0.1, 0] + 7
    spectrum = np.linalg.eigvalsh(np.cov(points.T))
    assert effective_rank(points) == pytest.approx(spectrum.sum() ** 2 / np.square(spectrum).sum())
    assert effective_rank(np.ones((5, 3))) == 0


def test_silhouette_by_hand_and_where_it_is_undefined():
    points = np.array([[0.0], [1], [4], [5]])
    assert silhouette(points, np.array([0, 0, 1, 1])) == pytest.approx((3.5 / 4.5 + 2.5 / 3.5) / 2)
    assert silhouette(points, np.zeros(4, int)) is None
    assert silhouette(points, np.arange(4)) is None


def test_character_error_rate_counts_edits_to_the_nearest_reference():
    names = [f"{a}{b}{c}" for a in "bdklm" for b in "aeiou" for c in ("ta", "no", "si")]
    found = counts(scorer_of(names), ["kitten", "", "abc"], [["sitting", "ab", "xyz"], [None, None, "abcd"]])
    assert found["cer"].tolist() == [[3, 7], [2, 2], [1, 4]]
    phonemes = scorer_of([" ".join(name.upper()) + " AH0" for name in names])
    assert phonemes.main == "exact"
    assert counts(phonemes, ["K IY1 T"], [["K AE1 T"]])["cer"].tolist() == [[1, 3]]
    assert "cer" not in scores(names[:5], names[:5])


def test_direction_marks_never_spoil_an_exact_match_but_files_keep_sacrebleus_scores():
    plain, marked = ["הילד רואה את הבית הגדול."], ["\u200fהילד רואה את הבית הגדול.\u200f"]
    assert scores(marked, plain) == pytest.approx(dict.fromkeys(["exact", "token", "bleu", "chrf"], 100))
    found = corpus_scores(counts(Scorer.for_files(Corpus(marked, marked)), plain, [marked]))
    assert found["exact"] == 100
    assert found["chrf"] == pytest.approx(sacrebleu.corpus_chrf(plain, [marked]).score)
