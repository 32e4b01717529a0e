import numpy as np
import pandas as pd
import pytest

from lems_analysis.executor import Result
from lems_analysis.old_kinds import kinds_of_error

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


def kinds(sources, references, outputs, **more):
    frame = pd.DataFrame({"source": sources, "reference": references, "output": outputs})
    found = kinds_of_error(frame, **more)
    return [{kind for kind, mask in found.items() if mask[row]} for row in range(len(frame))]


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
    assert found == [set(), {"repeated"}, {"numbers"}, {"too_short"}]


def test_a_length_limit_shows_as_unfinished_outputs_of_one_length():
    references = [" ".join(f"w{word}" for word in range(length)) + "." for length in range(3, 26)]
    outputs = [" ".join(text.split()[:20]) for text in references]
    found = kinds([text.replace("w", "s") for text in references], references, outputs)
    assert ["cut_off" in each for each in found] == [length > 20 for length in range(3, 26)]


def test_malformed_needs_an_executor_and_undecoded_rows_have_no_errors():
    class Brackets:
        def execute(self, form):
            return Result(answer=[]) if form.count("(") == form.count(")") else Result(error="unbalanced")

    table = ["the first", "the other", "a third"], ["f(a)"] * 3, ["f(a)", "f(a(", np.nan]
    assert kinds(*table, executor=Brackets()) == [set(), {"malformed"}, set()]
    assert kinds(*table) == [set()] * 3
