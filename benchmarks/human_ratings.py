"""Do people agree with our findings? Rated test sets are analysed without their ratings, which then judge.

python -m benchmarks.human_ratings [--alone] [--claims] [--judge URL --judge-model NAME] [DATA ...]

People confirm or contradict a claim when their own scores differ at the 5% level, one way or the other: by
Welch's t test for a slice, and by a paired t test for two systems.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import ttest_ind, ttest_rel

import lems_app as lems
from bitext.outputs import SystemOutputs, read_outputs
from lems_analysis.analysis import Analysis
from lems_analysis.comparison import compare
from lems_analysis.statistics import ALPHA
from lems_app.store import Store

RATED = ["mqm-ted-zh-en", "mqm-wmt23-zh-en", "mqm-wmt21-en-de", "mqm-wmt21-zh-en"]
GAPS = [0, 2, 4, 8]  # the lower ends of the ranges of gaps
Ratings = dict[str, np.ndarray]  # by system; higher is better


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="*", default=RATED, help="with a metric `mqm`")
    parser.add_argument(
        "--alone", action="store_true", help="each system without the others, and with one reference"
    )
    parser.add_argument("--claims", action="store_true", help="list every slice")
    parser.add_argument("--judge", metavar="URL")
    parser.add_argument("--judge-model", metavar="NAME")
    arguments = parser.parse_args()
    judge = {"judge": arguments.judge, "judge_model": arguments.judge_model} if arguments.judge else {}
    slices: dict[str, Counter[str]] = {}
    gaps: dict[tuple[str, int], Counter[str]] = {}
    for name in arguments.data:
        data = read_outputs(name)
        sign = -1 if data.scores["mqm"].lower_is_better else 1
        ratings = {
            system: sign * np.array(values, float) for system, values in data.scores["mqm"].values.items()
        }
        for unrated in _without_ratings(data, arguments.alone):
            with TemporaryDirectory() as folder:
                analysis = lems.inspect(
                    unrated, store=Store(folder, shipped=None), analyse=False, **judge
                ).analysis
                for group, claim, outcome in _slice_claims(analysis, ratings):
                    slices.setdefault(group, Counter())[outcome] += 1
                    if arguments.claims:
                        print(name, group, claim, outcome, sep=" | ")
                for key, gap, outcomes in ranking_claims(analysis, ratings):
                    gaps.setdefault((key, gap), Counter()).update(outcomes)
    print("| slices | claims | confirmed | contradicted |\n|---|---|---|---|")
    for group, counts in slices.items():
        print(f"| {group} | {counts.total()} | {counts['confirmed']} | {counts['contradicted']} |")
    print("\n| metric | gap from | claims | confirmed | contradicted | same way |\n|---|---|---|---|---|---|")
    for (key, low), counts in sorted(gaps.items()):
        figures = [counts[each] for each in ("claims", "confirmed", "contradicted", "lean")]
        print(f"| {key} | {low} | {' | '.join(map(str, figures))} |")


def _without_ratings(data: SystemOutputs, alone: bool) -> list[SystemOutputs]:
    data = replace(data, scores={}, spans={})
    if not alone:
        return [data]
    return [
        replace(data, references=data.references[:1], systems={name: texts})
        for name, texts in data.systems.items()
    ]


def _slice_claims(analysis: Analysis, ratings: Ratings) -> Iterator[tuple[str, str, str]]:
    for system in analysis.evaluation.systems:
        found, people = analysis.slices(system), ratings[system]
        for group, findings in [
            ("Called a weakness", found.slices),
            ("Put down to the test set", found.test_set),
        ]:
            for each in findings:
                inside = np.isin(np.arange(len(people)), each.rows)
                test = ttest_ind(people[~inside], people[inside], equal_var=False, nan_policy="omit")
                yield group, f"{system}: {each.label}. {each.reason}", _outcome(test.statistic, test.pvalue)


def ranking_claims(analysis: Analysis, ratings: Ratings) -> Iterator[tuple[str, int, list[str]]]:
    """Each "scores higher" verdict, with the lower end of the range that its gap is in."""
    evaluation = analysis.evaluation
    for key in filter(evaluation.metrics.__contains__, ["bleu", "chrf", "judge"]):
        for a, b in combinations(evaluation.systems, 2):
            if (pair := compare(evaluation, evaluation.metrics[key], a, b)) and pair.favours:
                test = ttest_rel(ratings[b], ratings[a], nan_policy="omit")
                agreement = pair.favours * test.statistic
                leaning = "lean" if agreement > 0 else "lean away"
                yield (
                    key,
                    max(low for low in GAPS if abs(pair.gain.value) >= low),
                    ["claims", leaning, _outcome(agreement, test.pvalue)],
                )


def _outcome(agreement: float, p_value: float) -> str:
    return "undecided" if not p_value < ALPHA else "confirmed" if agreement > 0 else "contradicted"


if __name__ == "__main__":
    main()
