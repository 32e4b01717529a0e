import json
from dataclasses import asdict

import pytest

from bitext.datasets import load_dataset
from bitext.readers.text import lines_of, read_text
from bitext.spelling import Spelling, clean

MOSES = [
    "the man &apos;s dog runs .",
    "a sign says &quot; stop &quot; , in st. louis .",
    "l&apos; herbe est verte",
    "they don &apos;t pay 3,000 $ ( yet ) .",
    "tom &amp; ann walk a dog. or two .",
]
TREEBANK = ["Tom does n't -LRB- ever -RRB- run .", "It 's late , Ann ."]
QUESTIONS = ["what is the capital of texas ?", "which states do not border ohio ?", "how big is st louis ?"]
CASED = ["It's late, Ann.", "A dog runs through the snow.", "Who knocked?"]
CURLY = ["L’été est sec.", "C’est l’heure !"]
SPEECH = ["TURN THE LIGHT ON", "WHAT TIME IS IT"]
TRUE_CASED = ["the house is in Paris .", "we like the house , Ann .", "Paris is big ."]
TELUGU = ["ఎర్ర దిమ్మను పెట్టు .", "ఇది ఏమిటి ?", "అవును , పెట్టు"]
CODE = ['print(len(items["a"]))', "x = max(a, B)", "open(path).read()"]


def sentences(path):
    return [line.strip() for line in lines_of(read_text(path))]


def learnt(corpus):
    spelling = Spelling(**json.loads(json.dumps(asdict(Spelling.learn(corpus)))))
    known = {word for sentence in corpus for word in sentence.split()}
    return spelling, lambda typed: spelling.respell(typed, known)


@pytest.mark.parametrize(
    ("corpus", "typed", "spelt"),
    [
        (MOSES, "The girl’s dog.", "the girl &apos;s dog ."),
        (MOSES, 'Ann says "go", in St. Louis.', "ann says &quot; go &quot; , in st. louis ."),
        (MOSES, "L'eau (12,500) & more", "l&apos; eau ( 12,500 ) &amp; more"),
        (MOSES, "They won't. Tom runs.", "they won &apos;t . tom runs ."),
        (MOSES, "Tom is in the U.S.", "tom is in the u.s."),
        (TREEBANK, "Ann doesn't (really) run.", "Ann does n't -LRB- really -RRB- run ."),
        (QUESTIONS, "Which states border Texas?", "which states border texas ?"),
        (QUESTIONS, "What's the capital of Ohio", "what is the capital of ohio ?"),
        (QUESTIONS, "Which states don’t border Texas?!", "which states do not border texas ?"),
        (QUESTIONS, "How big is St. Louis, Missouri.", "how big is st louis missouri ?"),
        (QUESTIONS, "Texas's capital", "texas 's capital ?"),
        (CASED, "It’s a  dog, Ann.", "It's a dog, Ann."),
        (CURLY, "C'est l'été.", "C’est l’été."),
        (SPEECH, "Turn it on, please!", "TURN IT ON PLEASE"),
        (TRUE_CASED, "The house is big.", "the house is big ."),
        (TRUE_CASED, "Rome is big.", "Rome is big ."),
        (TELUGU, "NASA దిమ్మను పెట్టు.", "NASA దిమ్మను పెట్టు ."),
        (QUESTIONS, "  ", ""),
    ],
)
def test_ordinary_typing_is_spelt_as_the_corpus_is(corpus, typed, spelt):
    _, respell = learnt(corpus)
    assert respell(typed) == spelt
    assert respell(spelt) == spelt


@pytest.mark.parametrize(
    ("corpus", "unseen"),
    [
        (MOSES, "mr. smith &apos;ll see a t-shirt ."),
        (TREEBANK, "Dr. Who ca n't -LRB- no -RRB- ."),
        (CASED, 'Dr. Who (he\'s 3.5) said: "No!"'),
        (CODE, "sorted(Names, key=len)[0]"),
        (["prices rose 5% today .", "up 7% , then 9% ."], "down 12% ."),
        (["我喜欢猫。", "你好，世界！"], "猫喜欢你，对吗？"),
    ],
)
def test_text_in_the_corpus_own_spelling_is_left_alone(corpus, unseen):
    _, respell = learnt(corpus)
    assert [respell(sentence) for sentence in [*corpus, unseen]] == [*corpus, unseen]


def test_escapes_are_undone_only_where_the_corpus_uses_them():
    assert Spelling.learn(MOSES).readable("l&apos; eau &amp;lt; -LRB-") == "l' eau &lt; -LRB-"
    assert Spelling.learn(TREEBANK).readable("-LRB- a &amp; b -RRB-") == "( a &amp; b )"
    assert Spelling.learn([*CASED, "Write &apos; for it."]).readable("&apos;") == "&apos;"


@pytest.mark.public_data
@pytest.mark.parametrize("language", ["en", "fr"])
def test_raw_multi30k_is_respelt_as_its_publishers_did(mirror, language):
    folder = mirror / "multi30k"
    _, respell = learnt(sentences(folder / f"train.lc.norm.tok.{language}"))
    raw = sentences(folder / f"test_2016_flickr.{language}.gz")
    published = [clean(line) for line in sentences(folder / f"test_2016_flickr.lc.norm.tok.{language}")]
    assert [respell(sentence) for sentence in published] == published
    assert sum(respell(typed) == spelt for typed, spelt in zip(raw, published, strict=True)) >= 990


@pytest.mark.public_data
def test_geoquery_questions_are_left_alone_and_typed_ones_become_them():
    dataset = load_dataset(["geoquery"])
    _, respell = learnt(dataset.train.sources)
    for question in dataset.dev.sources + dataset.test.sources:
        assert respell(question) == question
        assert respell(question.capitalize().replace(" ?", "?")) == question
