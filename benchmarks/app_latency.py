"""How long the app keeps its user waiting, in a real Chromium.

    python benchmarks/app_latency.py [--run RUN] [--sizes ordinary 10x million] [--typing] [--json]

The first page is the shipped demo's. The rest is on RUN, or else on Multi30k's quick preset, which is trained
into LEMS_HOME the first time. Each time runs from the user's action to the frame after the result is drawn,
and is the median of actions that the server has not seen before; `worst` has the longest of each.
`cpu_seconds` has the server's and the browser's medians, which a busy machine changes much less.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import sub
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from playwright.sync_api import Browser

from benchmarks import latency_runs
from benchmarks.browser import App, chromium, serve
from benchmarks.commands import peak_megabytes
from lems_app.experiments.runs import Run
from lems_app.store import Manifest, Store

MAP = "latent-map"
SIZES = ["ordinary", "10x", "million"]
COLOURINGS = ["Routing confidence", "Right or wrong", "Sentence score", "Length", "Split"]
_ANSWERED = """sentence =>
    document.querySelector('.lems-result')?.dataset.sentence === sentence
    && document.querySelector('.st-key-sentence-map .lems-chart').dataset.drawn > window.drawnBefore"""
_REDRAWN = "() => document.querySelector('.st-key-latent-map .lems-chart').dataset.drawn > window.drawnBefore"
_ZOOMED = """width => {
    const plot = document.querySelector('.st-key-latent-map .lems-chart');
    return plot.dataset.drawn > window.drawnBefore && plot.layout.images[0].sizex < width;
}"""
_SELECTED = """before =>
    document.querySelector('.lems-selected')?.textContent !== before.table
    && document.querySelector('.lems-selection')?.textContent !== before.panel"""
_SELECTION = """({
    table: document.querySelector('.lems-selected')?.textContent,
    panel: document.querySelector('.lems-selection')?.textContent,
})"""
_PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Cost(NamedTuple):
    seconds: float
    server_cpu: float
    browser_cpu: float


def _cpu_seconds() -> tuple[float, float]:
    """Of the server and of the browser, which are this process's descendants."""
    server = browser = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            used = sum(process.cpu_times()[:2])
            server += used * ("streamlit" in process.cmdline())
            browser += used * ("chrom" in process.name())
    return server, browser


def timed(app: App, key: str, action: Callable[[], None], done: str, argument: Any = None) -> Cost:
    app.chart(key)
    app.settle()
    app.chart(key).evaluate("plot => { window.drawnBefore = Number(plot.dataset.drawn) }")
    before, start = _cpu_seconds(), time.perf_counter()
    action()
    app.page.wait_for_function(done, arg=argument, polling=20)
    app.page.evaluate(_PAINTED)
    return Cost(time.perf_counter() - start, *map(sub, _cpu_seconds(), before))


def first_page(browser: Browser, home: Path) -> dict[str, float]:
    """From the server's start to the drawn map, and on to the answer to an example clicked at once."""
    start = time.perf_counter()
    with serve(home) as server:
        app = App(browser, server.url)
        app.page.goto(server.url)
        app.chart("sentence-map").evaluate(f"() => {_PAINTED}")
        drawn = time.perf_counter() - start
        app.keyed("example-0").get_by_role("button").click()
        app.page.locator(".lems-result").wait_for()
        answered = time.perf_counter() - start
        app.close()
    return {"first_page_seconds": drawn, "first_answer_seconds": answered}


def sentence_times(app: App, sentences: list[str]) -> list[Cost]:
    times = []
    for sentence in sentences:
        app.keyed("sentence").locator("input").fill(sentence)
        times.append(
            timed(app, "sentence-map", partial(app.page.keyboard.press, "Enter"), _ANSWERED, sentence)
        )
    return times


def recolour_times(app: App) -> list[Cost]:
    def click() -> None:
        app.page.mouse.down()
        app.page.mouse.up()

    times = []
    for name in COLOURINGS:
        app.options("colour").get_by_text(name, exact=True).hover()
        times.append(timed(app, MAP, click, _REDRAWN))
    return times


def lasso_times(app: App) -> list[Cost]:
    times = []
    for step in range(5):
        left, right = 0.1 + 0.08 * step, 0.55 + 0.08 * step
        corners = [(left, 0.25), (right, 0.2), (right, 0.75), ((left + right) / 2, 0.85), (left, 0.75)]
        before = app.page.evaluate(_SELECTION)
        app.drag(MAP, app.within(MAP, corners), release=False)
        times.append(timed(app, MAP, app.page.mouse.up, _SELECTED, before))
    return times


def zoom_times(app: App) -> list[Cost]:
    """Each goes further in, and ends when the new view's points and density are drawn."""
    app.keyed(MAP).get_by_role("button", name="Reset").click()
    app.keyed(MAP).get_by_role("button", name="Zoom", exact=True).click()
    app.settle()
    times = []
    for _ in range(5):
        before = app.chart(MAP).evaluate("plot => plot.layout.images[0].sizex")
        app.drag(MAP, app.within(MAP, [(0.2, 0.8), (0.5, 0.5), (0.8, 0.2)]), release=False)
        times.append(timed(app, MAP, app.page.mouse.up, _ZOOMED, before))
    return times


def map_times(app: App, manifest: Manifest, sentence: str) -> dict[str, list[Cost]]:
    before, start = _cpu_seconds(), time.perf_counter()
    app.open("Latent_map", run=manifest.id)
    costs = {"open_map": [Cost(time.perf_counter() - start, *map(sub, _cpu_seconds(), before))]}
    costs |= {"recolour": recolour_times(app), "lasso": lasso_times(app), "zoom": zoom_times(app)}
    # This builds the index of neighbours, so that the memory is that of a run used in every way.
    app.keyed("search-by").get_by_text("Similarity").click()
    timed(app, MAP, partial(app.type, "search", sentence), _REDRAWN)
    return costs


def explore(
    browser: Browser, store: Store, manifest: Manifest, suffix: str, typing: bool = False
) -> dict[str, Any]:
    """One server, on one run: sentences on Home, then colours, lassos, zooms and a search on the map."""
    splits = Run(store, manifest).dataset.splits.values()
    sentences, points = list(dict.fromkeys(list(splits)[-1].sources))[:9], sum(map(len, splits))
    with serve(store.root) as server:
        app = App(browser, server.url)
        app.page.set_default_timeout(600_000)
        app.open(run=manifest.id)
        costs = {"sentence": sentence_times(app, sentences)}
        if not typing:
            costs |= map_times(app, manifest, sentences[0])
        megabytes = peak_megabytes(server.pid)
        if faults := app.faults():
            raise RuntimeError(f"The app failed while it was timed: {faults}")
        app.close()
    medians = {name: Cost(*map(statistics.median, zip(*each, strict=True))) for name, each in costs.items()}
    return {
        f"points{suffix}": points,
        **{f"{name}_seconds{suffix}": cost.seconds for name, cost in medians.items()},
        f"server_megabytes{suffix}": megabytes,
        f"worst{suffix}": {name: round(max(each).seconds, 2) for name, each in costs.items()},
        f"cpu_seconds{suffix}": {
            name: {"server": round(cost.server_cpu, 2), "browser": round(cost.browser_cpu, 2)}
            for name, cost in medians.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--run", help="a run in LEMS_HOME, of about 29,000 sentences")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument(
        "--typing", action="store_true", help="time only typed sentences, on a run of any size"
    )
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    store, figures = Store(), dict[str, Any]()
    manifest = latency_runs.ordinary(store, arguments.run)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        if arguments.typing:
            figures, arguments.sizes = explore(browser, store, manifest, "", typing=True), []
        if "ordinary" in arguments.sizes:
            figures |= first_page(browser, Path(folder, "empty")) | explore(browser, store, manifest, "")
        for size, count in [("10x", 10 * len(Run(store, manifest).dataset.train)), ("million", 1_000_000)]:
            if size in arguments.sizes:
                large = Store(Path(folder, size))
                figures |= explore(
                    browser, large, latency_runs.enlarged(store, manifest, large, count), f"_{size}"
                )
    figures = {
        name: round(value, 2) if isinstance(value, float) else value for name, value in figures.items()
    }
    print(
        json.dumps(figures)
        if arguments.json
        else "\n".join(f"{name:28} {value}" for name, value in figures.items())
    )


if __name__ == "__main__":
    main()
