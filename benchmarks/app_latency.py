"""How long the app keeps its user waiting, in a real Chromium.

    python benchmarks/app_latency.py [--run RUN] [--json]

The first page is the shipped demo's. The rest is on RUN, or else on Multi30k's quick preset, which is trained
into LEMS_HOME the first time. Each time runs from the user's action to the frame after the result is drawn,
and is the median of actions that the server has not seen before; `worst` has the longest of each.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser

from benchmarks import latency_runs
from benchmarks.browser import App, chromium, serve
from benchmarks.commands import peak_megabytes
from lems_app.experiments.runs import Run
from lems_app.store import Store

MAP = "latent-map"
COLOURINGS = ["Routing confidence", "Right or wrong", "Sentence score", "Length", "Split"]
_ANSWERED = """sentence =>
    document.querySelector('.lems-result')?.dataset.sentence === sentence
    && document.querySelector('.st-key-sentence-map .lems-chart').dataset.drawn > window.drawnBefore"""
_REDRAWN = "() => document.querySelector('.st-key-latent-map .lems-chart').dataset.drawn > window.drawnBefore"
_SELECTED = """before =>
    document.querySelector('.lems-selected')?.textContent !== before.table
    && document.querySelector('.lems-selection')?.textContent !== before.panel"""
_SELECTION = """({
    table: document.querySelector('.lems-selected')?.textContent,
    panel: document.querySelector('.lems-selection')?.textContent,
})"""
_PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def timed(app: App, key: str, action: Callable[[], None], done: str, argument: Any = None) -> float:
    app.settle()
    app.chart(key).evaluate("plot => { window.drawnBefore = Number(plot.dataset.drawn) }")
    start = time.perf_counter()
    action()
    app.page.wait_for_function(done, arg=argument)
    app.page.evaluate(_PAINTED)
    return time.perf_counter() - start


def first_page(browser: Browser, home: Path) -> dict[str, float]:
    """From the server's start to the drawn map, and on to the answer to an example clicked at once."""
    start = time.perf_counter()
    with serve(home) as server:
        app = App(browser, server.url)
        app.page.goto(server.url)
        app.chart("sentence-map").evaluate(f"() => {_PAINTED}")
        drawn = time.perf_counter() - start
        app.keyed("example-0").get_by_role("button").click()
        app.page.locator(".lems-answer").wait_for()
        answered = time.perf_counter() - start
        app.close()
    return {"first_page_seconds": drawn, "first_answer_seconds": answered}


def sentence_times(app: App, sentences: list[str]) -> list[float]:
    times = []
    for sentence in sentences:
        app.keyed("sentence").locator("input").fill(sentence)
        times.append(
            timed(app, "sentence-map", partial(app.page.keyboard.press, "Enter"), _ANSWERED, sentence)
        )
    return times


def recolour_times(app: App) -> list[float]:
    def click() -> None:
        app.page.mouse.down()
        app.page.mouse.up()

    times = []
    for name in COLOURINGS:
        app.options("colour").get_by_text(name, exact=True).hover()
        times.append(timed(app, MAP, click, _REDRAWN))
    return times


def lasso_times(app: App) -> list[float]:
    times = []
    for step in range(5):
        left, right = 0.1 + 0.08 * step, 0.55 + 0.08 * step
        corners = [(left, 0.25), (right, 0.2), (right, 0.75), ((left + right) / 2, 0.85), (left, 0.75)]
        before = app.page.evaluate(_SELECTION)
        app.drag(MAP, app.within(MAP, corners), release=False)
        times.append(timed(app, MAP, app.page.mouse.up, _SELECTED, before))
    return times


def explore(browser: Browser, run: Run, suffix: str) -> dict[str, Any]:
    """One server, on one run: sentences on Home, then colours, lassos and a search on the map."""
    sentences = list(dict.fromkeys(list(run.dataset.splits.values())[-1].sources))[:9]
    with serve(run.store.root) as server:
        app = App(browser, server.url)
        app.open(run=run.manifest.id)
        times = {"sentence": sentence_times(app, sentences)}
        app.open("Latent_map", run=run.manifest.id)
        times |= {"recolour": recolour_times(app), "lasso": lasso_times(app)}
        # This builds the index of neighbours, so that the memory is that of a run used in every way.
        app.keyed("search-by").get_by_text("Similarity").click()
        timed(app, MAP, partial(app.type, "search", sentences[0]), _REDRAWN)
        megabytes = peak_megabytes(server.pid)
        if faults := app.faults():
            raise RuntimeError(f"The app failed while it was timed: {faults}")
        app.close()
    return {
        f"points{suffix}": sum(map(len, run.dataset.splits.values())),
        **{f"{name}_seconds{suffix}": statistics.median(seconds) for name, seconds in times.items()},
        f"server_megabytes{suffix}": megabytes,
        f"worst{suffix}": {name: round(max(seconds), 2) for name, seconds in times.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--run", help="a run in LEMS_HOME, of about 29,000 sentences")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    store = Store()
    manifest = latency_runs.ordinary(store, arguments.run)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        figures = first_page(browser, Path(folder, "empty")) | explore(browser, Run(store, manifest), "")
        large = Store(Path(folder, "large"))
        figures |= explore(browser, Run(large, latency_runs.enlarged(store, manifest, large)), "_10x")
    figures = {
        name: round(value, 2) if isinstance(value, float) else value for name, value in figures.items()
    }
    print(
        json.dumps(figures)
        if arguments.json
        else "\n".join(f"{name:24} {value}" for name, value in figures.items())
    )


if __name__ == "__main__":
    main()
