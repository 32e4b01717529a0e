import random

import pytest

from bitext.datasets import load_dataset
from lems_analysis.task import Task, task_of

ENGLISH = [
    "The old bridge is closed to cars, and the town has no money to mend it.",
    "We walked to the top of the hill and saw the sea in the distance.",
    "She says that the shop on the corner will open again in the spring.",
    "It was too cold to swim, so the children played on the sand.",
]
QUESTIONS = ["Which river runs through Cairo?", "Who painted the ceiling?", "How many legs has a spider?"]


@pytest.mark.parametrize(
    ("sources", "targets", "task"),
    [
        (
            [
                "Starý most je pro auta uzavřen a město nemá peníze.",
                "Na kopci jsme viděli moře a lodě.",
                "Voda je dnes studená.",
            ],
            [
                "Starý most je pre autá uzavretý a mesto nemá peniaze.",
                "Na kopci sme videli more a lode.",
                "Voda je dnes studená.",
            ],
            Task.TRANSLATION,
        ),
        (
            ENGLISH[:2],
            ["旧桥禁止汽车通行，镇上没有钱修理它。", "我们走到山顶，看见了远处的大海。"],
            Task.TRANSLATION,
        ),
        (
            ["Where is the station?", "Is it far from here?"],
            ["Πού είναι ο σταθμός;", "Είναι μακριά;"],
            Task.TRANSLATION,
        ),
        (ENGLISH, ENGLISH, Task.TRANSLATION),
        ([text.replace("the ", "", 1) for text in ENGLISH], ENGLISH, Task.REWRITING),
        (
            [" ".join(ENGLISH), " ".join(ENGLISH[::-1])],
            ["A town is short of funds for repairs."] * 2,
            Task.SUMMARY,
        ),
        (
            ENGLISH[:2],
            ["A crossing stays shut for now.", "Walkers enjoy a distant view."],
            Task.SUMMARY,
        ),
        (QUESTIONS, ["the Nile", "Michelangelo", "8"], Task.ANSWER),
        ([f"Answer briefly.\nQ: {text}\nA:" for text in QUESTIONS], ["the Nile", None, "eight"], Task.ANSWER),
        (QUESTIONS, ["river(cairo)", "painter(ceiling)", "count(legs(spider))"], Task.FORMAL),
        (QUESTIONS, ['{"city": "Cairo"}', '{"work": "ceil', '{"animal": "spider"}'], Task.FORMAL),
        (ENGLISH, ["", None, " ", ""], Task.TRANSLATION),
    ],
)
def test_small_test_sets(sources, targets, task):
    assert task_of(sources, targets) is task


def test_short_sources_with_shorter_targets_are_not_summaries():
    pairs = load_dataset(["demo-tasks"]).train
    assert task_of(pairs.sources, pairs.targets) is Task.TRANSLATION


def test_a_long_prompt_does_not_make_a_translation_a_summary():
    prompts = [f"Translate as in these examples. {' '.join(ENGLISH)} Now: {text}" for text in ENGLISH]
    assert task_of(prompts, [text[::-1] for text in ENGLISH]) is Task.TRANSLATION


def test_many_single_words_are_words_unless_they_answer_questions():
    rng = random.Random(0)
    words = ["".join(rng.choices("abdegiklmnop", k=7)) for _ in range(200)]
    assert task_of([word[::-1] for word in words], words) is Task.WORDS
    assert task_of(words, [" ".join(word) for word in words]) is Task.WORDS
    assert task_of([" ".join(word * 2) for word in words], words) is Task.WORDS
    assert task_of([f"What do they call the {word[::-1]} here?" for word in words], words) is Task.ANSWER


def test_close_languages_differ_in_some_of_their_commonest_words():
    rng = random.Random(0)
    words, weights = [f"w{rank}" for rank in range(300)], [1 / (rank + 1) for rank in range(300)]
    sources = [rng.choices(words, weights, k=15) for _ in range(100)]
    other_language = {word: word.replace("w", "v") for word in words[::4]}
    translated = [" ".join(other_language.get(word, word) for word in text) for text in sources]
    reworded = [" ".join(text[:8] + rng.choices(words, weights, k=7)) for text in sources]
    assert task_of(list(map(" ".join, sources)), translated) is Task.TRANSLATION
    assert task_of(list(map(" ".join, sources)), reworded) is Task.REWRITING
