import itertools
import random
from functools import cache

from lems_analysis.edits import Edit, common_edits
from lems_analysis.task import Task


def listed(*arguments, **more):
    return [(edit.reference, edit.output, edit.rows) for edit in common_edits(*arguments, **more)]


def test_letters_against_the_nearest_reference():
    references = [["paper", "piper", "colour", "café", "lamp", None], [None, None, "color", None, None, None]]
    outputs = ["baber", "biper", "colors", "cafe\u0301", "", "anything"]
    assert common_edits(outputs, references, Task.WORDS) == [
        Edit(kind="substitution", reference="p", output="b", count=3, rows=(0, 1)),
        Edit(kind="insertion", reference="", output="s", count=1, rows=(2,)),
    ]
    assert listed(outputs, references, Task.WORDS, rows=[1, 3]) == [("p", "b", (1,))]
    assert listed(outputs, references, Task.WORDS, limit=1) == [("p", "b", (0, 1))]
    assert listed(outputs, references, Task.TRANSLATION) == listed(outputs, [], Task.WORDS) == []


def test_a_phoneme_is_edited_whole_even_in_a_small_slice():
    references = [" ".join(word) for word in itertools.permutations(["t", "aː", "k", "i", "m"], 4)]
    outputs = [text.replace("aː", "a") for text in references]
    assert listed(outputs, [references], Task.WORDS, rows=[0]) == [("aː", "a", (0,))]


def test_brackets_count_only_where_nothing_else_differs():
    references = ["count(major(A, city(all)))", "size(x) >= 2.5", "river(all)"]
    outputs = ["count ( city ( all ) )", "size(x) <= 2.5", "river(all"]
    assert listed(outputs, [references], Task.FORMAL) == [
        (")", "", (2,)),
        (">=", "<=", (1,)),
        ("major", "", (0,)),
    ]


def test_counts_add_up_to_the_edit_distances():
    @cache
    def distance(first, second):
        if not first or not second:
            return len(first + second)
        kept = distance(first[1:], second[1:]) + (first[0] != second[0])
        return min(kept, distance(first[1:], second) + 1, distance(first, second[1:]) + 1)

    rng = random.Random(0)
    references, outputs = (
        ["".join(rng.choices("abc", k=rng.randint(1, 6))) for _ in range(60)] for _ in "ro"
    )
    edits = common_edits(outputs, [references], Task.WORDS, limit=100)
    assert sum(edit.count for edit in edits) == sum(map(distance, references, outputs))
