"""The one path from outputs and references to scores out of 100.

Each score comes from counts that add up over sentences, so any slice can be scored.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import regex

from bitext import Corpus
from bitext.marks import join_pieces, segmenter_of, without_direction_marks, without_marks
from bitext.spelling import Spelling
from bitext.splits import evenly
from bitext.terms import are_formal, are_queries
from bitext.tokenisers import SPACE, UNSPACED_SCRIPT, Words, are_symbols, are_words
from lems_analysis import ngrams
from lems_analysis.executor import NO_EXECUTOR, Executor
from lems_analysis.ngrams import References

METRIC_NAMES = {
    "denotation": "Denotation accuracy",
    "exact": "Exact match",
    "token": "Token accuracy",
    "bleu": "BLEU",
    "chrf": "chrF",
    "cer": "Character error rate",
}
LOWER_IS_BETTER = frozenset({"cer"})
_WORDS_FOR_BLEU = 4  # shorter targets have no 4-grams, so their BLEU is near zero whatever the output
_SPELLING_SAMPLE = 20_000
_HAN, _KANA = regex.compile(r"\p{Han}"), regex.compile(r"[\p{Hiragana}\p{Katakana}]")

Statistics = dict[str, np.ndarray]  # for each metric, (sentences, counts)


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """The metrics that suit a corpus's targets, and the spelling in which texts are compared."""

    main: str
    tokenised: bool
    bleu_tokeniser: str
    executor: Executor
    targets: list[str] = field(repr=False)  # a sample
    form: Literal["NFC"] | None = "NFC"  # that texts are brought to
    segmenter: str = ""  # the mark of the targets' pieces, if a model was trained on pieces
    letters: Literal["joined", "spaced", None] = None  # where targets are words, not sentences

    @classmethod
    def suiting(cls, targets: list[str], executor: Executor = NO_EXECUTOR) -> Self:
        sample = without_marks(evenly(targets, 1_000))
        formal = are_formal(sample)
        letters: Literal["joined", "spaced", None] = (
            None if formal else "spaced" if are_symbols(sample) else "joined" if are_words(sample) else None
        )
        tokenised = (
            all(target[-2:-1] == " " for target in sample) if formal else Spelling.learn(sample).tokenised
        )
        short = np.mean([len(Words(tokenised).split(target)) for target in sample]) < _WORDS_FOR_BLEU
        return cls(
            main="denotation" if executor else "exact" if formal or short or letters else "bleu",
            tokenised=tokenised,
            bleu_tokeniser=_script_tokeniser(sample) or ("none" if tokenised else "13a"),
            executor=executor,
            targets=without_marks(evenly(targets, _SPELLING_SAMPLE)),
            segmenter=segmenter_of(targets),
            letters=letters,
        )

    @classmethod
    def verbatim(cls, targets: list[str], executor: Executor = NO_EXECUTOR) -> Self:
        """As sacreBLEU's own command scores files: it takes texts as they are, and always tokenises."""
        scorer = cls.suiting(targets, executor)
        return replace(
            scorer, bleu_tokeniser=scorer.bleu_tokeniser.replace("none", "13a"), form=None, segmenter=""
        )

    def spelt(self, texts: list[str]) -> list[str]:
        """As whole words, and lower-cased or tokenised where the targets are and these are not."""
        texts = without_marks(texts)
        ours, theirs = self._spelling, Spelling.learn(evenly(texts, _SPELLING_SAMPLE))
        prepared = (ours.lower_cased and not theirs.lower_cased) or (ours.tokenised and not theirs.tokenised)
        if not prepared or are_formal(texts):
            return texts
        words = {word for target in self.targets for word in target.split()}
        return [ours.respell(text, words) for text in texts]

    def references(self, pairs: Corpus) -> References:
        """What outputs are scored against. Give a whole file: a few lines cannot show how it is spelt."""
        first, *further = map(self.spelt, pairs.references)
        return [first, *([text or None for text in texts] for texts in further)]

    def of_rows(self, outputs: Sequence[str], pairs: Corpus, rows: np.ndarray) -> Statistics:
        return self.statistics(outputs, [[texts[row] for row in rows] for texts in self.references(pairs)])

    def departures(self, held_out: Sequence[Corpus]) -> tuple[str, ...]:
        """The ways in which these pairs are scored otherwise than format 1 scored them."""
        ways = {
            "zh": self.bleu_tokeniser == "zh",
            "references": any(self.references(pairs) != [pairs.targets] for pairs in held_out),
            "pieces": bool(self.segmenter),
            "letters": bool(self.letters),
            "queries": are_queries(evenly(self.targets, 1_000)),
        }
        return tuple(way for way, applies in ways.items() if applies)

    def statistics(self, outputs: Sequence[str], references: References) -> Statistics:
        if form := self.form:
            outputs = [
                unicodedata.normalize(form, without_direction_marks(join_pieces(text, self.segmenter)))
                for text in outputs
            ]
            references = [
                [text and unicodedata.normalize(form, text) for text in each] for each in references
            ]
        rows = [
            (
                without_direction_marks(output),
                [without_direction_marks(text) for text in texts if text is not None],
            )
            for output, *texts in zip(outputs, *references, strict=True)
        ]
        counts = {"exact": [(int(output.split() in map(str.split, texts)), 1) for output, texts in rows]}
        if self.form or self.main != "bleu":  # runs have always had it, but it says little of a translation
            counts["token"] = [self._tokens_in_place(*row) for row in rows]
        if self.letters:
            counts["cer"] = [self._edits(*row) for row in rows]
        if self.executor:
            counts["denotation"] = [
                (any(self.executor.agree(output, text) for text in texts), 1) for output, texts in rows
            ]
        return {metric: np.array(pairs, np.int64).reshape(-1, 2) for metric, pairs in counts.items()} | {
            "bleu": ngrams.bleu_counts(outputs, references, ngrams.tokeniser(self.bleu_tokeniser)),
            "chrf": ngrams.chrf_counts(outputs, references),
        }

    def signatures(self, references: References) -> dict[str, str]:
        from sacrebleu.metrics import BLEU, CHRF

        # A signature counts the references, so sacreBLEU is shown a sentence with each count.
        counts = {sum(text is not None for text in texts) for texts in zip(*references, strict=True)} or {1}
        shown: list = [["" if nth < count else None for count in counts] for nth in range(max(counts))]
        metrics = {
            "bleu": BLEU(tokenize=self.bleu_tokeniser, references=shown),
            "chrf": CHRF(references=shown),
        }
        return {name: metric.get_signature().format() for name, metric in metrics.items()}

    @cached_property
    def _spelling(self) -> Spelling:
        return replace(Spelling.learn(self.targets), final_mark="")

    def _edits(self, output: str, references: list[str]) -> tuple[int, int]:
        """To the nearest reference, and that one's length. A phoneme between spaces counts as one letter."""
        from rapidfuzz.distance import Levenshtein

        made, *wanted = (
            text.split() if self.letters == "spaced" else " ".join(text.split())
            for text in (output, *references)
        )
        counts = [(Levenshtein.distance(made, letters), len(letters)) for letters in wanted]
        return min(counts, key=lambda count: (not count[1], count[0] / max(count[1], 1)))

    def _tokens_in_place(self, output: str, references: list[str]) -> tuple[int, int]:
        made, *wanted = (
            [token.lstrip(SPACE) for token in Words(self.tokenised).split(text)]
            for text in (output, *references)
        )
        counts = [(sum(map(str.__eq__, made, tokens)), len(tokens)) for tokens in wanted]
        return max(counts, key=lambda count: count[0] / max(count[1], 1))


def score(metric: str, totals: np.ndarray) -> np.ndarray:
    """The corpus score of summed counts, over their last axis."""
    if metric in ("bleu", "chrf"):
        return ngrams.bleu(totals) if metric == "bleu" else ngrams.chrf(totals)
    return 100 * totals[..., 0] / np.maximum(totals[..., 1], 1)


def corpus_scores(statistics: Statistics) -> dict[str, float]:
    return {metric: float(score(metric, counts.sum(axis=0))) for metric, counts in statistics.items()}


def _script_tokeniser(targets: list[str]) -> str | None:
    """For scripts without spaces. Published Japanese scores need a dictionary, so it goes by character."""

    def mostly(script: regex.Pattern[str]) -> bool:
        return sum(bool(script.search(target)) for target in targets) > len(targets) / 2

    return "zh" if mostly(_HAN) and not mostly(_KANA) else "char" if mostly(UNSPACED_SCRIPT) else None
