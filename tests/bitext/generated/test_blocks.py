from collections import defaultdict

from bitext.generated.blocks import CATEGORIES, SLIDE_PAIRS, blocks_world, read_phrases


def test_pairs_are_seeded_distinct_and_open_with_the_slides():
    dataset = blocks_world()
    pairs = [pair for corpus in dataset.splits.values() for pair in corpus]
    assert dataset == blocks_world() != blocks_world(seed=1)
    assert len(set(pairs)) == len(pairs) == 2800
    assert tuple(pairs[:2]) == SLIDE_PAIRS


def test_gold_links_form_a_lexicon_and_stay_inside_phrases():
    corpus, senses, seen = blocks_world().test, defaultdict(set), set()
    for (source, target), cell, phrases in zip(
        corpus, corpus.columns["links"], corpus.columns["phrases"], strict=True
    ):
        links = [tuple(map(int, link.split("-"))) for link in cell.split()]
        assert len(links) == len(source.split()) == sum(word != "the" for word in target.split())
        for i, j in links:
            senses[target.split()[j]].add(source.split()[i])
        for (a, b, c, d), category in read_phrases(phrases).items():
            assert all((a <= i < b) == (c <= j < d) for i, j in links)
            seen.add(category)
    assert senses["on"] == {"పైన", "పైనున్న"}
    assert {word for word, forms in senses.items() if len(forms) > 1} == {"on", "under", "beside", "behind"}
    assert seen == set(CATEGORIES)
