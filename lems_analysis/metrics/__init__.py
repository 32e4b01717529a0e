"""The metrics. To add one, write a module with a `Metric`, and list it in `METRICS`."""

from lems_analysis.metrics.accuracy import DENOTATION, EXACT, TOKEN
from lems_analysis.metrics.answers import F1, NORMALISED_MATCH
from lems_analysis.metrics.bleu import BLEU
from lems_analysis.metrics.cer import CER
from lems_analysis.metrics.chrf import CHRF
from lems_analysis.metrics.metric import Conventions, Metric, References, Texts
from lems_analysis.metrics.rating import Rating
from lems_analysis.metrics.rouge import ROUGE_1, ROUGE_2, ROUGE_L
from lems_analysis.metrics.wer import WER

# In the order in which they are shown. A corpus's main metric is the first that `leads`.
METRICS: dict[str, Metric] = {
    metric.key: metric
    for metric in (
        DENOTATION,
        ROUGE_1,
        ROUGE_2,
        ROUGE_L,
        NORMALISED_MATCH,
        F1,
        BLEU,
        CHRF,
        EXACT,
        TOKEN,
        WER,
        CER,
    )
}

__all__ = ["METRICS", "Conventions", "Metric", "Rating", "References", "Texts"]
