import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lems_analysis.executor import Result
from lems_analysis.kinds import KINDS, flag_errors, kinds_for
from lems_analysis.task import Task

SOURCE = "We sent <b>1,250</b> boxes to the old harbour on Friday."
RIGHT = "Wir haben am Freitag <b>1.250</b> Kisten zum alten Hafen geschickt."
SOUND = [
    ("The shop opens at 3 pm.", "Der Laden öffnet um 15:00 Uhr."),
    ("I have 2 cats at home.", "Ich habe zwei Katzen daheim."),
    ("Ha ha ha ha ha!", "Ha ha ha ha ha!"),
    ("Samsung Galaxy Note", "Samsung Galaxy Note"),
    ("It costs 1,000.50 in all.", "Es kostet 1 000,50 insgesamt."),
    ("Room 305 is free now.", "Zimmer ٣٠٥ ist jetzt frei."),
    (SOURCE, RIGHT),
]
PIECES = [
    *"{}<>%$#.,:/ \n0159万千İ٣\0\ud800",
    "```",
    "%s",
    "{n, plural, other {",
    " million",
    " miles",
    "Note:",
    "la " * 9,
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=14).map("".join)


def kinds(sources, references, outputs, task=Task.TRANSLATION, **more):
    spans = flag_errors(sources, outputs, [references] if references else [], task, **more)
    return [{span.category for span in spans if span.row == row} for row in range(len(sources))]


@pytest.mark.parametrize("with_references", [True, False])
@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (" ", {"empty"}),
        (SOURCE, {"untranslated"}),
        (RIGHT.replace("Hafen", "Hafen Hafen Hafen Hafen"), {"repeated"}),
        (RIGHT.replace("Hafen", "Hafenenenenenenenenen"), {"repeated"}),
        (RIGHT + " . . . . . . . . .", {"repeated"}),
        (RIGHT + " zum alten Hafen" * 9, {"repeated", "too_long"}),
        ("<b>1.250</b> Kisten.", {"too_short"}),
        (RIGHT + " Dort regnet es seit Tagen, und niemand weiß, wann der nächste Zug fährt.", {"too_long"}),
        (RIGHT.replace("1.250", "1.520"), {"numbers"}),
        (RIGHT.replace("1.250", "viele"), {"numbers"}),
        (RIGHT.replace("</b>", ""), {"placeholders"}),
    ],
)
def test_each_fault_is_told_and_no_sound_line(output, expected, with_references):
    sources, outputs = map(list, zip(*SOUND, strict=True))
    found = kinds([*sources, SOURCE], [*outputs, RIGHT] if with_references else "", [*outputs, output])
    assert found == [set()] * len(SOUND) + [expected]


def test_chinese():
    source, reference = "They sold 20 million phones in the spring.", "他们在春季售出了2000万部手机。"
    outputs = [
        reference,
        "他们在春季售出了2000万部手机手机手机手机。",
        "他们在春季售出了3000万部手机。",
        "他们。",
    ]
    found = kinds([source] * 4, [reference] * 4, outputs)
    assert found == [set(), {"repeated"}, {"numbers"}, {"numbers", "too_short"}]


def test_a_length_limit_shows_as_unfinished_outputs_of_one_length():
    references = [" ".join(f"w{word}" for word in range(length)) + "." for length in range(3, 26)]
    outputs = [" ".join(text.split()[:20]) for text in references]
    found = kinds([text.replace("w", "s") for text in references], references, outputs)
    assert ["cut_off" in each for each in found] == [length > 20 for length in range(3, 26)]


def test_malformed_needs_an_executor():
    class Brackets:
        def execute(self, form):
            return Result(answer=[]) if form.count("(") == form.count(")") else Result(error="unbalanced")

    table = ["the first", "the other"], ["f(a)"] * 2, ["f(a)", "f(a("], Task.FORMAL
    assert kinds(*table, executor=Brackets()) == [set(), {"malformed"}]
    assert kinds(*table) == [set()] * 2
    assert set(kinds_for(Task.FORMAL, Brackets())) - set(kinds_for(Task.FORMAL)) == {"malformed"}


def test_rules_can_flag_every_kind_but_the_encoders():
    assert set(KINDS) - {kind for task in Task for kind in kinds_for(task)} == {
        "malformed",
        "unsupported",
        "omission",
    }


@pytest.mark.parametrize("task", Task)
def test_no_rows_and_gaps_among_references(task):
    assert flag_errors([], [], [[]], task) == flag_errors([], [], [], task) == []
    assert flag_errors(["", SOURCE], ["Gut.", RIGHT], [[None, None], [None, RIGHT]], task) == []


def test_a_summary_in_the_words_of_its_source_is_sound():
    article = "The ferry will not sail until 14 May. Its engine needs 250 new parts, which cost a great deal."
    table = [article], ["Repairs keep a boat in port for weeks."], ["The ferry will not sail until 14 May."]
    assert kinds(*table, Task.SUMMARY) == [set()]
    assert kinds(*table) == [{"untranslated"}]


def test_a_span_marks_the_repeated_words_after_a_preamble():
    output = "Translation:\nWir haben <b>1.250</b> Kisten zum Hafen Hafen Hafen Hafen geschickt."
    spans = flag_errors([SOURCE], [output], [[RIGHT]], Task.TRANSLATION)
    assert {span.category: output[span.start : span.end] for span in spans} == {
        "extra_text": "Translation:",
        "repeated": "Hafen Hafen Hafen",
    }


@pytest.mark.parametrize(
    ("output", "is_valid"),
    [
        ('{ "size": 4.0,\n "tags": [] }', True),
        ('{"size": 4, "tags": ["a"', False),
        ('{"size": 4, "tags": ["a"],}', False),
        ("{'size': 4, 'tags': ['a']}", False),
        ('{"size": NaN, "tags": ["a"]}', False),
        ('```json\n{"size": 4, "tags": ["a"]}\n```', False),
        pytest.param("[" * 5_000, False, id="deep"),
    ],
)
@pytest.mark.parametrize("with_references", [True, False])
def test_invalid_json(output, is_valid, with_references):
    right = '{"size": 4, "tags": ["a"]}'
    found = kinds(
        ["size four"] * 3, [right] * 3 if with_references else [], [right, right, output], Task.FORMAL
    )
    assert ["invalid_json" in each for each in found] == [False, False, not is_valid]


def test_other_formal_outputs_need_not_be_json():
    assert kinds(["the states"], ["answer(state(all))"], ["answer(state(A))"], Task.FORMAL) == [set()]


@given(st.lists(st.tuples(TEXTS, TEXTS, TEXTS), max_size=3), st.sampled_from(Task))
@settings(max_examples=150, deadline=None, derandomize=True)
def test_spans_lie_inside_any_text(rows, task):
    sources, outputs, references = ([row[side] for row in rows] for side in range(3))
    for span in flag_errors(sources, outputs, [references], task):
        text = (sources if span.side == "source" else outputs)[span.row]
        assert 0 <= span.start <= span.end <= len(text)
        assert span.category in kinds_for(task)


def test_loops_agree_with_a_search_of_every_period():
    rng = random.Random(0)
    for _ in range(300):
        phrase = [f"w{rng.randrange(40)}" for _ in range(rng.randint(1, 9))]
        words = ["first", *(phrase * 4)[: rng.randint(1, 4 * len(phrase))], "last"]
        expected = any(
            words[at : at + size] == words[at + period : at + period + size]
            for period in range(1, len(words))
            for size in [min(max(2 * period, 3), max(period, 6))]
            for at in range(len(words) - period - size + 1)
        )
        assert ("repeated" in kinds(["a source"], [], [" ".join(words)])[0]) == expected
