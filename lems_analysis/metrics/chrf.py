"""chrF (Popović, 2015), equal to sacreBLEU's."""

from itertools import chain

import numpy as np

from lems_analysis.metrics.metric import Conventions, Metric, References, Texts
from lems_analysis.metrics.ngrams import in_blocks, ngram_counts, stand_in_references

_ORDER, _BETA = 6, 2


class Chrf(Metric):
    def counts(self, texts: Texts, conventions: Conventions) -> np.ndarray:
        """For each order, the n-grams of the output, of its best reference, and of both."""
        return in_blocks(self._block_counts, texts.outputs, texts.references, 3 * _ORDER)

    def score(self, totals: np.ndarray) -> np.ndarray:
        hypothesis, reference, both = (totals[..., part::3] for part in range(3))
        orders = ((hypothesis > 0) & (reference > 0)).sum(axis=-1).clip(min=1)
        precision, recall = (
            (both / size.clip(min=1)).sum(axis=-1) / orders for size in (hypothesis, reference)
        )
        return 100 * ((1 + _BETA**2) * precision * recall / np.maximum(_BETA**2 * precision + recall, 1e-300))

    def signature(self, references: References, conventions: Conventions) -> str:
        import sacrebleu

        return sacrebleu.CHRF(references=stand_in_references(references)).get_signature().format()

    def _block_counts(self, sides: list[list[str]], gaps: np.ndarray) -> np.ndarray:
        sentences = ["".join(text.split()) for text in chain(*sides)]
        characters = np.frombuffer("".join(sentences).encode("utf-32-le", "surrogatepass"), np.uint32)
        lengths = np.reshape(list(map(len, sentences)), (len(sides), -1))
        columns = []
        for order, (sentence, counts) in enumerate(ngram_counts(characters, lengths, _ORDER)):
            sizes = (lengths - order).clip(min=0)
            both = [np.bincount(sentence, np.minimum(counts[0], one), lengths.shape[1]) for one in counts[1:]]
            columns += [sizes[0] * (sizes[1:] > 0), sizes[1:], np.array(both)]
        each = np.stack(columns, axis=-1)  # (references, sentences, counts)
        return each[np.where(gaps, -1, self.score(each)).argmax(axis=0), np.arange(each.shape[1])]


CHRF = Chrf(
    key="chrf",
    name="chrF",
    about="Overlap of character n-grams with the references (sacreBLEU).",
    human_agreement=((0, 23, 33), (2, 26, 35), (4, 14, 16), (8, 14, 14)),
)
