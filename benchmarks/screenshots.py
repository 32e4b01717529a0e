"""Retake the pictures in docs/images, from the shipped demos and from WMT22's systems.

python benchmarks/screenshots.py [NAME ...]
"""

import argparse
import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from PIL import Image

from benchmarks.browser import ROOT, App, chromium, serve
from benchmarks.commands import timed_lems

FOLDER = ROOT / "docs" / "images"


def home(app: App) -> None:
    app.open(sentence="14 march 2021")
    for sentence in ["remind me to buy bread on friday at six pm", "the grey rabbit follows the white mouse"]:
        app.type("sentence", sentence)
        app.page.locator(f".lems-result[data-sentence='{sentence}']").wait_for()
    app.chart("sentence-map")


def latent_map(app: App) -> None:
    app.open("Latent_map", run="demo-geography")
    loop = [(0.04, 0.3), (0.15, 0.06), (0.4, 0.06), (0.5, 0.4), (0.45, 0.85), (0.25, 0.95), (0.06, 0.8)]
    app.drag("latent-map", app.within("latent-map", loop))
    app.page.locator(".lems-selection").wait_for()


def errors(app: App) -> None:
    app.open("Errors", run="wmt22-en-de")
    app.page.get_by_role("button", name="Examples").first.wait_for()


def filter_count(app: App) -> None:
    app.open("Filter_count")
    app.chart("scores")


def traam(app: App) -> None:
    app.open("TRAAM")
    app.chart("dendrogram")


PICTURES: dict[str, tuple[Callable[[App], None], Literal["light", "dark"]]] = {
    "home": (home, "light"),
    "latent-map": (latent_map, "dark"),
    "errors": (errors, "light"),
    "filter-count": (filter_count, "light"),
    "traam": (traam, "light"),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"among {', '.join(PICTURES)}; all if none")
    names = parser.parse_args().names or list(PICTURES)
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as empty, serve(Path(empty)) as server, chromium() as browser:
        if "errors" in names:
            timed_lems(["inspect", "wmt22-en-de"], LEMS_HOME=empty)
        for name in names:
            arrange, theme = PICTURES[name]
            app = App(browser, server.url, theme, height=820)
            arrange(app)
            app.page.mouse.move(700, 5)
            app.settle()
            picture = Image.open(io.BytesIO(app.page.screenshot())).convert("RGB")
            small = picture.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
            small.save(FOLDER / f"{name}.png", optimize=True)
            app.close()


if __name__ == "__main__":
    main()
