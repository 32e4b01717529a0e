"""A low overlap is a weakness only with further evidence, and a row of findings agrees with itself."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.human_ratings import RATED, ranking_claims
from bitext.outputs import read_outputs
from lems_analysis import outputs
from lems_analysis.analysis import Analysis
from lems_analysis.metrics import METRICS
from lems_analysis.weak_slices import find_slices
from lems_analysis.weaknesses import Evidence
from tests.in_memory import evaluation_of

COUNT = 400
CHAT = np.arange(COUNT) % 4 == 0
COLUMNS = {"domain": np.where(CHAT, "chat", "news")}


class Translators:
    """Chat is short. Each translator strays from a sentence's meaning by a share of its words."""

    def __init__(self, chat_length=7):
        self.random = np.random.default_rng(0)
        self.vocabulary = ["".join(self.random.choice(list("abcdefghiklmnoprstu"), 6)) for _ in range(3_000)]
        self.meanings = [
            self.random.choice(self.vocabulary, self.random.integers(-2, 3) + (chat_length if chat else 18))
            for chat in CHAT
        ]
        self.sources = [
            " ".join(word[::-1].translate({97: "z"}) for word in each) + "." for each in self.meanings
        ]

    def write(self, in_chat=0.15, elsewhere=0.15):
        return [
            " ".join(
                self.random.choice(self.vocabulary)
                if self.random.random() < (in_chat if chat else elsewhere)
                else word
                for word in each
            )
            + "."
            for each, chat in zip(self.meanings, CHAT, strict=True)
        ]

    def findings(self, references, **systems):
        first, *more = references
        evaluation = evaluation_of(self.sources, first, systems, COLUMNS, more_references=more)
        found = Analysis(evaluation, regions=False).slices("ours")
        return [
            [(each.rows == np.flatnonzero(CHAT).tolist(), each.reason) for each in side]
            for side in (found.slices, found.test_set)
        ]


def test_free_references_on_short_sentences_are_put_down_to_the_test_set():
    made = Translators()
    weak, [(is_chat, reason)] = made.findings([made.write(0.35)], ours=made.write())
    assert not weak and is_chat and "clearly more differing text" in reason


def test_a_second_reference_that_loses_as_much_clears_the_system():
    made = Translators(chat_length=18)
    free, ours, other = made.write(0.3), made.write(0.2, 0.2), made.write()
    assert made.findings([free], ours=ours)[0], "alone, the slice has more differing text"
    weak, [(is_chat, reason)] = made.findings([free, made.write(0.3)], ours=ours, other=other)
    assert not weak and is_chat and reason.endswith("as much for other and the second reference.")


def test_a_fault_in_short_sentences_is_a_weakness_if_another_system_is_free_of_it():
    made = Translators()
    references, ours = [made.write()], made.write(0.35)
    assert made.findings(references, ours=ours, other=made.write()) == [
        [(True, "The gap is much smaller for other.")],
        [],
    ]
    assert not made.findings(references, ours=ours, other=made.write(0.35))[0]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda row, text: "" if row % 12 == 0 else text, "Errors are flagged in"),
        (lambda row, text: text[: int(0.72 * len(text))] + ".", "shorter than their sources"),
    ],
)
def test_a_fault_in_short_sentences_needs_no_control_if_the_outputs_show_it(damage, reason):
    made = Translators()
    ours = [damage(row, text) if CHAT[row] else text for row, text in enumerate(made.write())]
    (is_chat, given), *_ = made.findings([made.write(0, 0)], ours=ours)[0]
    assert is_chat and reason in given


def test_a_gap_too_large_for_free_references_needs_no_control():
    made = Translators()
    evaluation = evaluation_of(made.sources, made.write(0, 0), {"ours": made.write(0.3, 0.05)}, COLUMNS)
    found = Analysis(evaluation, regions=False).slices("ours").slices[0]
    is_weakness, reason = Evidence(evaluation, "ours", flagged=np.zeros(COUNT, bool)).weigh(found)
    assert is_weakness and found.query == "domain=chat" and "too large to come from loosely worded" in reason


def test_a_few_damaged_questions_are_found_among_paragraphs_that_hold_questions():
    made, rows = Translators(chat_length=18), np.arange(COUNT)
    asking = rows % 31 == 0
    sources = [
        f"{'why? ' if row % 5 == 0 else ''}{text[:-1]}{'?' if asking[row] else '.'}"
        for row, text in enumerate(made.sources)
    ]
    sound = made.write()
    halved = [text[: len(text) // 2] if cut else text for text, cut in zip(sound, asking, strict=True)]
    analysis = Analysis(
        evaluation_of(sources, made.write(), {"halved": halved, "sound": sound}), regions=False
    )
    for against in (None, "sound"):
        [found] = analysis.slices("halved", against).slices
        assert (found.query, found.rows) == ("has:question", rows[asking].tolist())


def test_a_slice_that_lags_only_beside_an_earlier_one_is_not_listed_with_a_gap_that_denies_it():
    made, random = Translators(chat_length=18), np.random.default_rng(1)
    marked = ~CHAT & (random.random(COUNT) < 0.2)
    sources = [f"{text} !" if mark else text for text, mark in zip(made.sources, marked, strict=True)]
    candidates = Analysis(evaluation_of(sources, None, {"a": sources}, COLUMNS), regions=False).candidates
    found = find_slices(candidates, random.normal(size=COUNT) - 8 * CHAT - 2.2 * marked).slices
    assert [each.query for each in found] == ["domain=chat"]


def test_a_filter_that_is_nearly_a_value_of_a_column_takes_its_name():
    made = Translators(chat_length=18)
    filters = CHAT ^ (np.arange(COUNT) % 50 == 1)
    evaluation = evaluation_of(made.sources, None, {"a": made.sources}, COLUMNS)
    candidates = Analysis(
        replace(evaluation, table=evaluation.table.assign(filter=filters.astype(int)))
    ).candidates
    [found] = find_slices(candidates, np.random.default_rng(0).normal(size=COUNT) - 3 * filters).slices
    assert found.label == "domain is chat"


def test_single_words_are_sliced_by_their_length_in_characters():
    words = sorted({word[: 3 + row % 4] for row, word in enumerate(Translators().vocabulary[:COUNT])})
    written = [word.upper() if len(word) < 6 else "X" for word in words]
    [found] = (
        Analysis(evaluation_of(words, [word.upper() for word in words], {"a": written})).slices("a").slices
    )
    assert (found.label, found.query) == ("source has over 5 characters", "length>5")


@pytest.mark.public_data
def test_what_a_verdict_says_of_peoples_agreement_is_what_the_rated_sets_give():
    counts = Counter()
    for data in map(read_outputs, RATED):
        ratings = {system: np.array(values) for system, values in data.scores["mqm"].values.items()}
        analysis = Analysis(outputs.evaluation_of(data, np.eye(len(data), 2)))
        counts.update(
            (key, gap, outcome) for key, gap, found in ranking_claims(analysis, ratings) for outcome in found
        )
    for key in ("bleu", "chrf"):
        stated = METRICS[key].human_agreement
        assert stated == tuple(
            (gap, counts[key, gap, "lean"], counts[key, gap, "claims"]) for gap, *_ in stated
        )
