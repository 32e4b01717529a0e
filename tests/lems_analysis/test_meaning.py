from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from fitting.monitor import SILENT
from lems_analysis.meaning import find_meaning_errors
from lems_analysis.meaning.evidence import _runs
from lems_analysis.task import Task
from tests.word_for_word import ADDED, DETACHED, OMITTED, STEMS, dictionary_encoder, made_up_test_set, said

DATA = made_up_test_set()
FAULTY, GOOD = DATA.systems["faulty"], DATA.systems["good"]
PLANTED = [
    (DETACHED, "unsupported", FAULTY[DETACHED]),
    (ADDED, "unsupported", said(STEMS[12:20], "zu")),
    (OMITTED, "omission", " ".join(DATA.sources[OMITTED].split()[4:10])),
]


def found(data=DATA, task=Task.TRANSLATION, **encoder):
    return find_meaning_errors(data, task, dictionary_encoder(**encoder), SILENT)


def marked(data=DATA, system="faulty", **options):
    texts = {"source": data.sources, "output": data.systems[system]}
    spans = found(data, **options).spans[system]
    return [(span.row, span.category, texts[span.side][span.row][span.start : span.end]) for span in spans]


@pytest.mark.parametrize("shared", [0, 1, 3])
def test_planted_errors_are_marked_whatever_the_range_of_the_encoders_cosines(shared):
    assert marked(shared=shared) == PLANTED
    assert marked(system="good", shared=shared) == []


def test_an_encoder_that_matches_sound_outputs_loosely_must_show_more():
    def with_unknown_words(counts):
        outputs = [
            " ".join(text.split()[n:] + [f"qqq{at}zu" for at in range(n)])
            for text, n in zip(GOOD, counts, strict=True)
        ]
        scores = found(replace(DATA, systems={"a": outputs})).scores["a"]
        return scores[0]["unsupported"]

    assert with_unknown_words([5] + [0, 0, 3, 3, 3] * 7 + [3] * 4) < 0.8 * with_unknown_words([5] + [0] * 39)


def test_most_outputs_may_be_unrelated():
    data = replace(DATA, systems={"faulty": [FAULTY[DETACHED]] * 24 + GOOD[24:]})
    assert [(row, kind) for row, kind, _ in marked(data)] == [(row, "unsupported") for row in range(24)]


def test_only_references_tell_a_broken_system_from_an_encoder_that_lacks_the_language():
    broken = replace(DATA, systems={"faulty": [FAULTY[DETACHED]] * len(DATA)})
    assert "nearly all outputs" in found(broken).note
    assert len(marked(replace(broken, references=[GOOD]))) == len(DATA)
    unknown = found(replace(DATA, references=[GOOD]), knows=("zu",))
    assert "does not know these languages" in unknown.note and not unknown.spans


def test_what_a_reference_also_does_is_no_error():
    assert marked(replace(DATA, references=[GOOD, [None] * len(DATA)])) == PLANTED
    assert marked(replace(DATA, references=[GOOD, FAULTY])) == []
    # A reference that is wrong in another way excuses nothing.
    assert marked(replace(DATA, references=[GOOD[::-1]])) == PLANTED


def test_a_prompt_around_every_source_is_not_omitted():
    sources = [
        f"Please translate this into the other language: {text} Write nothing else" for text in DATA.sources
    ]
    data = replace(DATA, sources=sources)
    assert marked(data) == PLANTED and marked(data, "good") == []


def test_a_summary_may_omit_but_not_make_up():
    summaries = [" ".join(text.split()[:5]) for text in FAULTY]
    data = replace(DATA, systems={"faulty": summaries})
    assert marked(data, task=Task.SUMMARY) == [(DETACHED, "unsupported", summaries[DETACHED])]


def test_empty_outputs_and_copies_are_left_to_the_rules():
    systems = {"faulty": ["", "?!", *FAULTY[2:]], "copy": DATA.sources, "silent": [""] * len(DATA)}
    assert marked(replace(DATA, systems=systems)) == PLANTED


def test_it_says_when_it_cannot_look():
    assert "not sentences" in found(task=Task.FORMAL).note
    for sources in (DATA.sources[:3], DATA.sources[:1] * 20):
        assert "8 or more" in found(replace(DATA, sources=sources, systems={"a": GOOD[: len(sources)]})).note


@pytest.mark.parametrize("seed", range(20))
def test_the_heaviest_run_is_found(seed):
    gains = np.random.default_rng(seed).normal(size=12)
    runs = _runs(gains)
    heaviest = max(gains[first:end].sum() for first, end in combinations(range(13), 2))
    assert max(run.weight for run in runs) == pytest.approx(heaviest)
    assert [run.weight for run in runs] == pytest.approx([gains[run.first : run.end].sum() for run in runs])
