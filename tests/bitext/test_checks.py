import random

import pytest

from bitext import Corpus, Dataset
from bitext.checks import findings, summarise
from bitext.datasets import load
from bitext.readers import Reading


def sound_pairs(count, seed=0):
    """Sides whose lengths agree about as well as translations' do."""
    rng = random.Random(seed)

    def sentence(words):
        return " ".join("".join(rng.choices("abcdefgh", k=rng.randint(3, 6))) for _ in range(words))

    lengths = [rng.randint(4, 25) for _ in range(count)]
    return [(sentence(words), sentence(round(words * rng.uniform(1.0, 1.4)))) for words in lengths]


def found(pairs):
    corpus = Corpus.of(pairs)
    dataset = Dataset(name="a", train=corpus, dev=corpus.take([0]))
    return {finding.kind: finding for finding in findings(dataset, {"train": Reading.whole(corpus, "a")})}


def test_a_sound_corpus_raises_no_alarm():
    assert not found(sound_pairs(3_000))
    assert all(set(found(sound_pairs(20, seed))) == {"few_pairs"} for seed in range(50))


def test_each_planted_fault_is_found_at_its_line(tmp_path):
    pairs = sound_pairs(300)
    pairs[10] = pairs[3]
    pairs[20] = (pairs[4][0], pairs[4][1].upper())
    pairs[30] = ("Yes.", "ab " * 40)
    pairs[40] = (pairs[40][0],) * 2
    pairs[50] = (pairs[50][0], pairs[50][1] + " cafÃ©")
    pairs[60] = ("猫" * 600, "狗" * 700)
    dev = [sound_pairs(1, seed=1)[0], (pairs[7][0].upper(), pairs[7][1])]
    for name, rows in {"train.tsv": pairs, "dev.tsv": dev, "test.tsv": sound_pairs(5, seed=2)}.items():
        (tmp_path / name).write_text("source\ttarget\n\n" + "\n".join(map("\t".join, rows)), encoding="utf-8")
    train, dev, test = ([str(tmp_path / f"{split}.tsv")] for split in ("train", "dev", "test"))
    results = load(train, dev=dev, test=test).findings()
    assert {(finding.split, finding.kind): finding.lines for finding in results} == {
        ("train", "duplicates"): (13,),
        ("train", "conflicts"): (23,),
        ("train", "misaligned"): (33,),
        ("train", "copies"): (43,),
        ("train", "garbled"): (53,),
        ("train", "too_long"): (63,),
        ("dev", "overlap"): (4,),
    }
    assert [finding.kind for finding in results if finding.serious] == ["overlap", "too_long"]


@pytest.mark.parametrize(("count", "lost", "regained"), [(1_000, 400, 700), (1_000, 0, 999), (20, 0, 19)])
def test_sides_that_slip_out_of_step_are_noticed(count, lost, regained):
    sources, targets = map(list, zip(*sound_pairs(count), strict=True))
    targets.insert(regained, targets.pop(lost))
    finding = found(zip(sources, targets, strict=True))["shifted"]
    assert finding.serious and "target 1 above" in finding.message
    assert abs(finding.lines[0] - lost) <= 50 and abs(finding.count - (regained - lost)) <= 100


def test_many_rows_without_a_pair_and_nothing_to_hold_out_are_warnings(tmp_path):
    (tmp_path / "a.tsv").write_text("source\ttarget\none\teins\ntwo\nthree\n")
    results = load([str(tmp_path / "a.tsv")]).findings()
    assert [(finding.kind, finding.lines) for finding in results] == [
        ("nothing_held_out", ()),
        ("skipped", (3, 4)),
    ]


def test_lengths_and_vocabulary_count_words_or_else_characters():
    train = Corpus.of([("a dog, a cat.", "我爱猫"), ("a dog", "我爱狗狗。")])
    summary = summarise(Dataset(name="a", train=train, dev=Corpus.of([("a cow", "牛爱猫猫")])))
    source, target = summary["train"].source, summary["train"].target
    assert (source.unit, source.mean, source.longest, source.vocabulary) == ("words", 3, 4, 5)
    assert (target.unit, target.median, target.longest, target.vocabulary) == ("characters", 4, 5, 5)
    assert (summary["dev"].source.unseen, summary["dev"].target.unseen, source.unseen) == (50, 25, None)


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("numbers", "1.{}"),
        ("addresses", "https://a.example/{}"),
        ("markup", "<s>No {}</s>"),
        ("JSON", '["a {}"]'),
    ],
)
def test_a_side_that_is_mostly_not_sentences_gets_a_warning(kind, cell):
    pairs = [
        (source, cell.format(n) if n % 4 else target) for n, (source, target) in enumerate(sound_pairs(40))
    ]
    finding = found(pairs)["not_text"]
    assert finding.serious and finding.count == 30 and finding.message.startswith(f"Targets that are {kind}")
    assert "not_text" not in found(pairs[:4] + sound_pairs(40))
