import random

import numba
import pytest

from benchmarks import align as benchmark
from bitext import InputError, pud
from bitext.datasets import load_pairs
from traam_core import BiparserConfig, BracketingITG
from traam_core.forest import Forest
from traam_core.forms import choose_units
from traam_core.scores import phrase_nodes
from traam_core.trees import links, spans, words


def invented_language(inversion, count=400, lengths=(4, 14)):
    """Random trees over a Zipfian lexicon, with particles that only the target has."""
    rng = random.Random(0)

    def order(start, end):
        if end - start == 1:
            return [start]
        cut = rng.randrange(start + 1, end)
        left, right = order(start, cut), order(cut, end)
        return right + left if rng.random() < inversion else left + right

    pairs, gold = [], []
    for _ in range(count):
        meanings = rng.choices(range(150), [1 / (rank + 10) for rank in range(150)], k=rng.randint(*lengths))
        target, chosen = [], set()
        for i in order(0, len(meanings)):
            target += ["wa"] * (rng.random() < 0.15)
            chosen.add((i, len(target)))
            target.append(chr(0x4E00 + meanings[i]))
        pairs.append((" ".join(f"{meaning}s" for meaning in meanings), " ".join(target)))
        gold.append((chosen, chosen))
    return pairs, gold


def error_rate(pairs, gold):
    grammar = BracketingITG().fit(pairs)
    return benchmark.error_rate([set(found) for found in grammar.align(pairs[: len(gold)])], gold), grammar


@pytest.mark.parametrize("inversion", [0, 0.3, 0.7, 1])
def test_word_order_is_found_out_from_the_data(inversion):
    error, grammar = error_rate(*invented_language(inversion))
    assert error < 3
    assert grammar.inversion_rate == pytest.approx(inversion, abs=0.06)


@pytest.mark.parametrize("swapped", [False, True])
def test_blocks_world_articles_do_not_capture_postpositions(swapped):
    task = benchmark.blocks_world()
    pairs, gold = list(task.corpus), task.gold
    if swapped:
        pairs, gold = (
            [pair[::-1] for pair in pairs],
            [({link[::-1] for link in sure},) * 2 for sure, _ in gold],
        )
    assert error_rate(pairs, gold)[0] < 1


@pytest.mark.public_data
def test_a_tenth_of_hansards_already_aligns_well():
    task = benchmark.hansards()
    pairs = [pair for pair in list(task.corpus)[:2500] if BiparserConfig().fits(*pair)]
    assert error_rate(pairs, task.gold)[0] < 10


def test_error_rate_counts_possible_links_only_for_precision():
    gold = [({(0, 0), (1, 1)}, {(0, 0), (1, 1), (2, 2)})]
    assert benchmark.error_rate([{(0, 0), (2, 2), (3, 3)}], gold) == pytest.approx(100 * (1 - 3 / 5))


def test_new_pairs_of_sixty_words_parse_into_their_own_words_and_links(tmp_path):
    BracketingITG().fit(invented_language(0.3)[0]).save(tmp_path)
    grammar = BracketingITG.load(tmp_path)
    pairs, gold = invented_language(0.3, count=5, lengths=(60, 60))
    trees = grammar.parse(pairs)
    assert [words(tree) for tree in trees] == [(source.split(), target.split()) for source, target in pairs]
    assert [sorted(links(tree)) for tree in trees] == grammar.align(pairs)
    assert benchmark.error_rate([set(links(tree)) for tree in trees], gold) < 10


def test_saving_and_the_number_of_threads_change_nothing(tmp_path, monkeypatch):
    pairs, _ = invented_language(0.3, count=600)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    alone = BracketingITG().fit(pairs)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    BracketingITG().fit(pairs).save(tmp_path)
    assert BracketingITG.load(tmp_path).parse(pairs) == alone.parse(pairs)


def test_a_word_list_and_like_spelling_settle_what_the_corpus_cannot():
    pairs = [*invented_language(0.3)[0], ("cat dog", "hund katze"), ("Paris London", "londres paris")]
    assert BracketingITG().fit(pairs).align(pairs[-2:]) == [[(0, 0), (1, 1)], [(0, 1), (1, 0)]]
    helped = BracketingITG().fit(pairs, word_list=[("cat", "katze"), ("dog", "hund")])
    assert helped.align(pairs[-2:-1]) == [[(0, 1), (1, 0)]]


def test_a_pair_past_the_limit_keeps_its_place_and_is_reported():
    grammar = BracketingITG(BiparserConfig(max_words=3)).fit([("a b", "a b")])
    with pytest.warns(UserWarning, match="Left out 2 of 3 pairs"):
        assert grammar.align([("a b c d", "a"), ("a b", "a b"), ("a", " ")]) == [None, [(0, 0), (1, 1)], None]
    with pytest.raises(InputError, match="1 to 3 words"):
        grammar.explain("a b c d", "a")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BracketingITG().fit([]), "No pair"),
        (lambda: BracketingITG().fit(["ab"]), "pairs of strings"),
        (lambda: BracketingITG().parse([("a", "b")]), "not trained"),
        (lambda: BracketingITG(BiparserConfig(version=1)).fit([("a", "b")]), "none is trained"),
        (lambda: BiparserConfig(max_words=151), "from 1 to 150"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_word_links_to_several():
    pairs, _ = invented_language(0.1, count=300)
    potato = chr(0x4E00 + 20)
    pairs = [(source, target.replace(potato, "pomme de terre")) for source, target in pairs]
    grammar = BracketingITG().fit(pairs)
    trees = grammar.parse(pairs)
    assert "".join(map(str, trees)).count("A[20s/pomme de terre]") > 0.8 * str(pairs).count("pomme")
    assert [sorted(links(tree)) for tree in trees] == grammar.align(pairs)
    single = BracketingITG(BiparserConfig(multiword=False)).fit(pairs).align(pairs)
    assert all(len(row) == len(dict(row)) for row in single)


@pytest.mark.parametrize("step", [1, -1])
def test_phrases_are_found_whichever_end_has_their_function_words(step):
    rng = random.Random(0)
    sentences = [
        [[rng.choice(["in", "the"]), *["big"] * rng.randint(0, 1), f"n{rng.randrange(60)}"] for _ in range(3)]
        for _ in range(300)
    ]
    texts = [" ".join([word for phrase in phrases for word in phrase][::step]) for phrases in sentences]
    pairs = [(text, text) for text in texts]
    found = [
        phrase[::step] in [words(part)[0] for part, _ in spans(tree)]
        for tree, phrases in zip(BracketingITG().fit(pairs).parse(pairs), sentences, strict=True)
        for phrase in phrases
    ]
    assert sum(found) > 0.95 * len(found)


def test_names_in_another_script_are_matched_by_their_sound():
    pairs = [*invented_language(0.3)[0], ("Berlin London", "лондон берлин")]
    assert BracketingITG().fit(pairs).align(pairs[-1:]) == [[(0, 1), (1, 0)]]


def test_a_side_without_spaces_is_read_as_characters(tmp_path):
    spaced = [(source, target.replace("wa", "龍")) for source, target in invented_language(0.3)[0]]
    pairs = [(source, target.replace(" ", "")) for source, target in spaced]
    BracketingITG().fit(pairs).save(tmp_path)
    grammar = BracketingITG.load(tmp_path)
    assert grammar.align(pairs) == BracketingITG().fit(spaced).align(spaced)
    assert words(grammar.explain("1s 2s", "丁NASA 2024丂。").tree)[1] == ["丁", "NASA", "2024", "丂", "。"]


@pytest.mark.parametrize(
    ("pair", "tokens", "units"),
    [
        (("the cat sat down", "那只猫坐下来了。"), None, ("words", "characters")),
        (("the cat sat down", "那只猫坐下来了。"), "characters", ("words", "characters")),
        (("the cat sat down", "那只猫坐下来了。"), "words", ("words", "words")),
        (("the cat sat down", "猫 坐下 来 了 。"), None, ("words", "words")),
        (("the cat sat down", "猫 坐下 来 了 。"), "characters", ("words", "characters")),
        (("elephants eat sugarcane", "ช้างพลาย รับประทาน ต้นอ้อย"), None, ("words", "words")),
        (("moskva", "москва"), None, ("letters", "letters")),
        (("moscow", "M AA S K OW"), None, ("letters", "words")),
        (("the cat sat down", "animals"), None, ("words", "words")),
        (("the cat sat", "le chat dort"), "characters", ("letters", "letters")),
    ],
)
def test_each_side_gets_its_own_unit(pair, tokens, units):
    gap = " " * (" K " in pair[1])
    varied = [(f"{pair[0]}{a}{b}", gap.join([pair[1], a, b])) for a in "abcdefgh" for b in "abcdefgh"]
    assert choose_units(varied, tokens) == units


@pytest.mark.public_data
def test_puds_phrases_are_found_without_more_text():
    corpus = load_pairs(["pud-en-fr"]).corpus
    gold = list(map(pud.read_phrases, corpus.columns["source phrases"][:300]))
    forest = Forest(BracketingITG().fit(corpus).parse(list(corpus)[:300]))
    assert len(corpus) == 1000
    assert len(phrase_nodes(forest, gold, 0)) > 0.55 * sum(map(len, gold))
