import random
from functools import partial

import pytest

import lems_app
from bitext import Corpus, Dataset, InputError
from bitext.checks import findings, summarise
from bitext.checks.lengths import shifted
from bitext.datasets import load, load_dataset, load_pairs
from bitext.readers import Reading, ReadOptions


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
    assert [finding.kind for finding in results if finding.serious] == ["too_long"]


@pytest.mark.parametrize(("count", "lost", "regained"), [(1_000, 400, 700), (1_000, 0, 999), (20, 0, 19)])
def test_sides_that_slip_out_of_step_are_noticed(count, lost, regained):
    sources, targets = map(list, zip(*sound_pairs(count), strict=True))
    targets.insert(regained, targets.pop(lost))
    finding = found(zip(sources, targets, strict=True))["shifted"]
    assert finding.serious and "target 1 above" in finding.message
    assert abs(finding.lines[0] - lost) <= 50 and abs(finding.count - (regained - lost)) <= 100


def test_shifted_files_are_refused_unless_allowed(tmp_path):
    sources, targets = zip(*sound_pairs(200), strict=True)
    files = {"sound.tsv": sound_pairs(50, seed=1), "bad.tsv": zip(sources, targets[1:], strict=False)}
    for name, rows in files.items():
        (tmp_path / name).write_text("\n".join(["source\ttarget", *map("\t".join, rows)]))
    sound, bad = ([str(tmp_path / name)] for name in files)
    for read in (
        partial(load_dataset, bad),
        partial(load_dataset, sound, test=bad),
        partial(load_pairs, bad),
    ):
        with pytest.raises(InputError, match=r"bad\.tsv.*--allow-shifted"):
            read()
        read(options=ReadOptions(allow_shifted=True))
    assert [finding.kind for finding in load(bad).findings() if finding.refused] == ["shifted"]


def test_the_library_refuses_a_shifted_list_of_pairs():
    sources, targets = zip(*sound_pairs(200), strict=True)
    with pytest.raises(InputError, match="seem shifted"):
        lems_app.train(list(zip(sources, targets[1:], strict=False)))


def test_sound_data_whose_lengths_match_other_rows_is_not_called_shifted():
    turns = [source for source, _ in sound_pairs(500)]
    assert not shifted(turns[:-1], turns[1:])  # a dialogue
    words = ["a" * length for length in (3, 20, 9, 40)]
    assert not shifted(words * 100, [word.upper() for word in words[1:] + words[:1]] * 100)  # templates
    rng = random.Random(0)
    for size in (15, 50, 5_000) * 10:  # unrelated lengths, a few of them very long
        assert not shifted(*(["a" * int(3 * rng.paretovariate(1)) for _ in range(size)] for _ in "st"))


@pytest.mark.public_data
@pytest.mark.parametrize("name", ["geoquery", "telugu", "medical-en-fr", "g2p"])
def test_real_corpora_do_not_look_shifted(name):
    corpus = load_pairs([name]).corpus
    assert not shifted(corpus.sources, corpus.targets)


@pytest.mark.parametrize(
    ("convention", "usual", "other"),
    [
        ("apostrophes", "It's {}", "It’s {}"),
        ("quotes", "A „{}“", 'A "{}"'),
        ("dashes", "A – {}", "A - {}"),
        ("spacing after apostrophes", "L’{}", "L’ {}"),
        ("spacing before , and .", "A {}.", "A {} ."),
        ("spacing before ? ! : and ;", "A {}\u00a0?", "A {}?"),
        ("widths of marks", "猫，{}", "猫,{}"),
        ("case", "The {}", "the {}"),
    ],
)
def test_mixed_conventions_are_found_at_their_lines(convention, usual, other):
    def mixed(every):
        return [(s, (usual if n % every else other).format(t)) for n, (s, t) in enumerate(sound_pairs(200))]

    finding = found(mixed(4))["conventions"]
    assert finding.message.startswith(f"Mixed {convention} in the targets.")
    assert finding.lines == tuple(range(1, 201, 4)) and not finding.serious
    assert "conventions" not in found(mixed(50))


def test_a_test_file_is_judged_by_the_conventions_of_training():
    train, test = (
        Corpus.of((s, f"l{mark}{t}") for s, t in sound_pairs(30, seed)) for seed, mark in enumerate("'’")
    )
    readings = {"train": Reading.whole(train, "a"), "test": Reading.whole(test, "b")}
    results = findings(Dataset(name="a", train=train, test=test), readings)
    assert [(each.split, each.count) for each in results if each.kind == "conventions"] == [("test", 30)]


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
