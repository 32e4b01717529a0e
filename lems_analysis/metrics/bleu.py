"""BLEU (Papineni et al., 2002), equal to sacreBLEU's, with the tokeniser that each script needs."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from threading import Lock

import numpy as np
import regex

from bitext.tokenisers import UNSPACED_SCRIPT
from lems_analysis.metrics.metric import Conventions, Metric, References, Texts
from lems_analysis.metrics.ngrams import in_blocks, ngram_counts, stand_in_references

_ORDER = 4
_HAN, _KANA, _HANGUL = map(regex.compile, [r"\p{Han}", r"[\p{Hiragana}\p{Katakana}]", r"\p{Hangul}"])
_ASIAN = regex.compile("[\u0e00-\u1cff\u2e80-\U0001efff\U00020000-\U0003ffff]")  # a quick first look
_LETTER = regex.compile(r"\p{L}")
_SCRIPT_SHARE = 0.3  # of a sentence's letters; one Chinese character says as much as several Latin ones
_ONE_AT_A_TIME = Lock()  # MeCab's tagger is not safe in threads


class Bleu(Metric):
    def leads(self, conventions: Conventions) -> bool:
        return conventions.prose

    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        """The two lengths, then each order's matches, then each order's n-grams."""
        tokenisers = [*map(tokeniser, sentence_tokenisers(texts.references, conventions.bleu_tokeniser))]
        with _ONE_AT_A_TIME:
            outputs, *references = (
                [text and cut(text.rstrip()) for text, cut in zip(side, tokenisers, strict=True)]
                for side in (texts.outputs, *texts.references)
            )
        return in_blocks(_block_counts, [text or "" for text in outputs], references, 2 + 2 * _ORDER)

    def score(self, totals: np.ndarray) -> np.ndarray:
        """With sacreBLEU's default smoothing."""
        matches, sizes = totals[..., 2 : 2 + _ORDER], totals[..., 2 + _ORDER :]
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches <= 0, axis=-1))
        precision = np.exp(np.log(smoothed / sizes.clip(min=1)).mean(axis=-1))
        brevity = np.exp(np.minimum(1 - totals[..., 1] / totals[..., 0].clip(min=1), 0))
        return 100 * precision * brevity * (matches.any(axis=-1) & sizes.all(axis=-1))

    def signature(self, references: References, conventions: Conventions) -> str:
        """Where sentences are cut in several ways, it names each: `tok:13a+zh`."""
        import sacrebleu

        usual = conventions.bleu_tokeniser
        names = [usual, *sorted(set(sentence_tokenisers(references, usual)) - {usual})]
        first, *others = (
            sacrebleu.BLEU(tokenize=name, references=stand_in_references(references)).get_signature()
            for name in names
        )
        first.update("tok", "+".join(each.info["tok"] for each in (first, *others)))
        return first.format()


def corpus_tokeniser(targets: Sequence[str]) -> str | None:
    """What `sacrebleu -l` takes for their language, if most of them are in a script that needs its own."""
    # Any of that script counts here: Chinese about software can be mostly Latin names and placeholders.
    names = Counter(filter(None, (_script_tokeniser(text, least_share=0) for text in targets)))
    if names.total() <= len(targets) / 2:
        return None
    # Japanese headings are often all in Chinese characters.
    return "ja-mecab" if names["ja-mecab"] > names["zh"] / 2 else names.most_common(1)[0][0]


def sentence_tokenisers(references: References, usual: str) -> list[str]:
    """A sentence in another script than its corpus would otherwise be one word, which never matches."""

    def chosen(texts: tuple[str | None, ...]) -> str:
        own = _script_tokeniser(next(filter(None, texts), ""))
        return usual if not own or (own == "zh" and usual.endswith("mecab")) else own

    return [*map(chosen, zip(*references, strict=True))]


@cache
def tokeniser(name: str) -> Callable[[str], str]:
    """sacreBLEU's. It remembers what it has seen, so one serves every system."""
    import sacrebleu

    cut = sacrebleu.BLEU(tokenize=name).tokenizer
    if name != "13a":
        return cut
    # No rule of 13a looks past a space, and none touches a plain word.
    return lambda text: " ".join([word if word.isalpha() else cut(word) for word in text.split(" ")])


def _script_tokeniser(text: str, least_share: float = _SCRIPT_SHARE) -> str | None:
    if not _ASIAN.search(text := text[:500]):
        return None
    han, kana, hangul, unspaced, letters = (
        len(script.findall(text)) for script in (_HAN, _KANA, _HANGUL, UNSPACED_SCRIPT, _LETTER)
    )
    if unspaced + hangul <= least_share * letters:
        return None
    if hangul > unspaced:
        return "ko-mecab"
    if han + kana < unspaced / 2:
        return "char"
    return "ja-mecab" if kana > han / 5 else "zh"


def _block_counts(sides: list[list[str]], gaps: np.ndarray) -> np.ndarray:
    sentences = [text.split() for text in chain(*sides)]
    ids: dict[str, int] = {}
    tokens = np.array([ids.setdefault(token, len(ids)) for token in chain(*sentences)], np.int64)
    lengths = np.reshape(list(map(len, sentences)), (len(sides), -1))
    # The closest reference's length, and the shorter of two that are as close.
    distances = np.where(gaps, np.inf, np.abs(lengths[1:] - lengths[0] + 0.25))
    columns = [lengths[0], np.take_along_axis(lengths[1:], distances.argmin(axis=0)[None], 0)[0]]
    for sentence, counts in ngram_counts(tokens, lengths, _ORDER):
        matches = np.minimum(counts[0], counts[1:].max(axis=0))
        columns.append(np.bincount(sentence, matches, lengths.shape[1]))
    return np.column_stack([*columns, (lengths[0, :, None] - np.arange(_ORDER)).clip(min=0)])


BLEU = Bleu(
    key="bleu",
    name="BLEU",
    about="Overlap of word n-grams with the references, over the whole set (sacreBLEU).",
    by_sentence="chrf",
    human_agreement=((0, 13, 20), (2, 12, 16), (4, 31, 40), (8, 16, 16)),
)
