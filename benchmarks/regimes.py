"""What three filters gain against the decoder's size, on a mixed corpus and an unmixed one.

    python benchmarks/regimes.py [--seeds N]

It prints each study's gain, and draws docs/images/regimes.png. The studies are kept in LEMS_HOME, and take
about 40 CPU minutes a seed.
"""

import argparse

import plotly.graph_objects as go

from benchmarks.browser import ROOT, chromium
from bitext.datasets import load_dataset
from fitting import Monitor
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.report import Report
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.stored import Study
from lems_app.figures.theme import MUTED, cluster_colour, themed
from lems_app.store import Store
from lems_core import LEMSConfig

PAIRS, FILTERS = 12_000, 3
CORPORA = {"multi30k-en-xx": "Mixed: English to three languages", "multi30k-en-fr": "Unmixed: to French"}
SIZES = {
    f"compact<br>hidden {hidden}": LEMSConfig.preset("compact", hidden=hidden, embedding=hidden // 3)
    for hidden in (48, 96, 192)
} | {"default<br>hidden 256": LEMSConfig()}


def studied(store: Store, corpus: str, config: LEMSConfig, seeds: int) -> Report:
    recipe = Recipe.of(store, store.put_dataset(load_dataset([corpus], limit=PAIRS)), config, "cpu")
    return Study(store, StudyRequest(recipe, (FILTERS,), seeds, ("lems",)).run(store, Monitor())).report


def series(number: int, name: str, reports: list[Report]) -> go.Scatter:
    gains = [report.rows_of("lems")[-1].against["single"] for report in reports]
    return go.Scatter(
        x=[place + 0.08 * number - 0.04 for place in range(len(gains))],
        y=[gain.value for gain in gains],
        error_y={
            "array": [gain.interval[1] - gain.value for gain in gains],
            "arrayminus": [gain.value - gain.interval[0] for gain in gains],
            "thickness": 1.5,
        },
        name=name,
        mode="lines+markers",
        marker={"size": 9, "color": cluster_colour(number), "symbol": ("circle", "diamond")[number]},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    seeds, store, figure = parser.parse_args().seeds, Store(), themed(height=380, width=720)
    for number, (corpus, name) in enumerate(CORPORA.items()):
        reports = [studied(store, corpus, config, seeds) for config in SIZES.values()]
        figure.add_trace(series(number, name, reports))
        for size, report in zip(SIZES, reports, strict=True):
            [single], [*_, filters] = report.rows_of("single"), report.rows_of("lems")
            print(corpus, size.replace("<br>", ", "), f"single {single.mean:.1f}", filters.against["single"])
    figure.update_xaxes(
        tickvals=[*range(len(SIZES))], ticktext=[*SIZES], title="Decoder", showgrid=False, zeroline=False
    )
    figure.update_yaxes(title="Test BLEU of three filters, less that of one decoder", zerolinecolor=MUTED)
    with chromium() as browser:
        page = browser.new_page(device_scale_factor=1.5)
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".main-svg").first.screenshot(path=ROOT / "docs" / "images" / "regimes.png")


if __name__ == "__main__":
    main()
