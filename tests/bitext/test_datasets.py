import random

import pytest

from bitext import Corpus, InputError
from bitext.datasets import gold_links, load_dataset, load_pairs, word_list
from bitext.readers import ReadOptions
from bitext.splits import hold_out


def pairs(count, sources=None):
    return [(f"sentence {n % (sources or count)}", f"Satz {n}") for n in range(count)]


def saved(path, rows, header="en\tde"):
    path.write_text("\n".join([header, *map("\t".join, rows)]), encoding="utf-8")
    return str(path)


@pytest.mark.parametrize(("count", "sources", "held"), [(20, 20, 2), (300, 100, 30), (20_000, 20_000, 1_000)])
def test_a_split_loses_nothing_and_keeps_equal_sources_together(count, sources, held):
    rows = [
        (source.upper() if n % 2 else source, target)
        for n, (source, target) in enumerate(pairs(count, sources))
    ]
    splits = hold_out(Corpus.of(rows), ["dev", "test"])
    assert sorted(pair for corpus in splits.values() for pair in corpus) == sorted(rows)
    assert len(splits["dev"]) == len(splits["test"]) == held
    assert sum(len({source.lower() for source in corpus.sources}) for corpus in splits.values()) == sources


def test_the_split_does_not_depend_on_the_order_of_rows():
    rows = pairs(200)
    first, second = (
        hold_out(Corpus.of(order), ["dev", "test"]) for order in (rows, random.Random(0).sample(rows, 200))
    )
    assert set(first["dev"]) == set(second["dev"]) and set(first["test"]) == set(second["test"])


def test_a_dev_file_is_read_by_the_training_columns_and_test_avoids_it(tmp_path):
    rows, said = pairs(40), []
    dev = saved(tmp_path / "dev.tsv", [(target, source) for source, target in rows[:30]], header="de\ten")
    dataset = load_dataset([saved(tmp_path / "train.tsv", rows)], dev=[dev], report=said.append)
    assert list(dataset.dev) == rows[:30]
    assert len(dataset.test) == 1 and set(dataset.test) <= set(rows[30:])
    assert sorted([*dataset.train, *dataset.test]) == rows[30:]
    assert "Left 30 pairs out of training: the source is also in dev.tsv." in said


def test_a_named_set_keeps_its_splits_but_does_not_train_on_a_users_test_file(tmp_path):
    whole = load_dataset(["demo-tasks"])
    source = whole.train.sources[0]
    test = saved(tmp_path / "test.tsv", [(f" {source.upper()}", "another target")], header="source\ttarget")
    dataset = load_dataset(["demo-tasks"], test=[test])
    assert source not in [*dataset.train.sources, *dataset.dev.sources] and len(dataset.test) == 1


def test_training_pairs_that_are_all_test_pairs_are_refused(tmp_path):
    path = saved(tmp_path / "a.tsv", pairs(20))
    with pytest.raises(InputError, match="no pair is left to train on"):
        load_dataset([path], test=[path])


@pytest.mark.parametrize(
    ("dev", "source", "first"),
    [
        (["dev.de", "dev.en"], None, "sentence 0"),
        (["dev.tsv"], None, "sentence 0"),
        (["dev.en", "dev.de"], "train.de", "Satz 0"),
        (["left.txt", "right.txt"], "2", "Satz 0"),
    ],
)
def test_dev_files_run_in_the_direction_of_the_training_files(tmp_path, monkeypatch, dev, source, first):
    monkeypatch.chdir(tmp_path)
    english, german = zip(*pairs(20), strict=True)
    for names, side in [("train.en dev.en left.txt", english), ("train.de dev.de right.txt", german)]:
        for name in names.split():
            (tmp_path / name).write_text("\n".join(side[10:] if name.startswith("train") else side[:10]))
    saved(tmp_path / "dev.tsv", zip(german[:10], english[:10], strict=True), header="de\ten")
    dataset = load_dataset(["train.en", "train.de"], dev=dev, options=ReadOptions(source=source))
    assert dataset.dev.sources[0] == first and dataset.train.sources[0][:4] == first[:4]


def test_a_limit_samples_training_alone_and_further_columns_follow_their_pairs(tmp_path):
    path = saved(tmp_path / "a.tsv", [(*pair, pair[1][5:]) for pair in pairs(100)], header="en\tde\tid")
    whole, sampled = load_dataset([path]), load_dataset([path], limit=10)
    assert (sampled.dev, sampled.test) == (whole.dev, whole.test)
    assert len(sampled.train) == 10 and set(sampled.train) < set(whole.train)
    assert [f"Satz {number}" for number in sampled.train.columns["id"]] == sampled.train.targets


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean geoquery"):
        load_dataset(["GeoQeury"])


@pytest.mark.public_data
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("geoquery", [480, 120, 280]),
        ("geoquery-600", [600, 0, 280]),
        ("multi30k-en-fr", [29_000, 1_014, 1_000]),
        ("telugu", [2_768, 346, 346]),
        ("medical-en-fr", [8_000, 1_000, 1_000]),
        ("g2p", [80_000, 10_000, 10_000]),
    ],
)
def test_named_sets_have_their_stated_sizes(name, sizes):
    dataset = load_dataset([name])
    assert [len(dataset.train), len(dataset.dev), len(dataset.test)] == sizes
    assert (dataset.facts is not None) == name.startswith("geoquery")
    assert len(word_list(name)) == (38_532 if name == "telugu" else 0)


@pytest.mark.public_data
def test_each_source_of_the_mixed_captions_starts_with_its_targets_language():
    dataset = load_dataset(["multi30k-en-xx"])
    assert [len(corpus) for corpus in dataset.splits.values()] == [87_000, 3_042, 3_000]
    test = dataset.test.take([0, 1_000, 2_000])
    assert test.columns == {"language": ["fr", "de", "cs"]}
    assert [source[:10] for source in test.sources] == ["<fr> A man", "<de> A man", "<cs> A man"]
    assert [target.split()[0] for target in test.targets] == ["Un", "Ein", "Muž"]


@pytest.mark.public_data
def test_hansards_links_fit_its_first_pairs():
    corpus, gold = load_pairs(["hansards"]).corpus, gold_links("hansards")
    assert (len(corpus), len(gold), sum(len(sure) for sure, _ in gold)) == (25_447, 447, 4_038)
    for (source, target), (sure, possible) in zip(corpus, gold, strict=False):
        assert sure <= possible
        assert all(0 <= i < len(source.split()) and 0 <= j < len(target.split()) for i, j in possible)


def test_a_source_that_is_nearly_the_whole_corpus_stays_in_training():
    common = [("hello", f"hallo {n}") for n in range(96)]
    assert list(hold_out(Corpus.of(common + pairs(4)), ["dev", "test"])["train"]) == common
