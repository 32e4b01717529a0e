"""The app in a real Chromium, for the benchmarks, the screenshots and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlencode

from playwright.sync_api import Browser, Locator, expect, sync_playwright

ROOT = Path(__file__).parent.parent
PATIENCE_SECONDS = 90
_STREAMLIT = (sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"))


@dataclass(frozen=True)
class Server:
    url: str
    pid: int


@contextmanager
def serve(home: Path, command: Sequence[str] = _STREAMLIT) -> Iterator[Server]:
    """The app on a free port, with `home` as LEMS_HOME."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {
        "LEMS_HOME": str(home),
        "STREAMLIT_SERVER_PORT": str(port),
        "STREAMLIT_SERVER_HEADLESS": "true",
    }
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            while not _listens(port):
                if process.poll() is not None:
                    raise RuntimeError("Streamlit stopped before it listened.")
                time.sleep(0.05)
            yield Server(f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.kill()


def _listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        # WebGL in software, for machines with no GPU. The rest of a page is drawn faster without that.
        flags = ["--enable-unsafe-swiftshader", "--disable-gpu-rasterization", "--disable-gpu-compositing"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


class App:
    """One tab on the app, at a laptop's size. `page` is Playwright's page."""

    def __init__(
        self, browser: Browser, url: str, theme: Literal["light", "dark"] = "light", height: int = 800
    ):
        self.url = url
        self.page = browser.new_page(viewport={"width": 1280, "height": height}, color_scheme=theme)
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self._errors: list[str] = []
        self._requests: list[str] = []
        self.page.on("pageerror", lambda error: self._errors.append(str(error)))
        self.page.on("request", lambda request: self._requests.append(request.url))

    def open(self, path: str = "", **query: str) -> None:
        """Load a page such as "Latent_map" afresh, and wait for its script to end."""
        self.page.goto(f"{self.url}/{path}?{urlencode(query)}")
        self.page.locator("h1").wait_for()
        self.settle()

    def visit(self, title: str) -> None:
        """Go to a page by the sidebar's link."""
        self.page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
        expect(self.page).to_have_title(f"{title} · LEMS Explorer")
        self.settle()

    def reload(self) -> None:
        self.page.reload()
        self.page.locator("h1").wait_for()
        self.settle()

    def settle(self) -> None:
        """Wait until the script has been at rest for a moment."""
        self.page.wait_for_function(
            """since => {
                const state = document.querySelector('[data-testid=stApp]').dataset.testScriptState;
                const loading = document.querySelector('[data-testid=stSkeleton]');
                if (state !== 'notRunning' || loading || !since.time) since.time = performance.now();
                return performance.now() - since.time > 250;
            }""",
            arg=self.page.evaluate_handle("({})"),
            polling=25,
        )

    def keyed(self, key: str) -> Locator:
        """The widget or container that was given this `key`."""
        return self.page.locator(f".st-key-{key}")

    def upload(self, key: str, files: Any) -> None:
        box = self.keyed(key).locator("input[type=file]")
        expect(box).to_have_count(1)  # the box of the last upload lingers until the script ends
        box.set_input_files(files)

    def type(self, key: str, text: str) -> None:
        self.keyed(key).locator("input").fill(text)
        self.page.keyboard.press("Enter")

    def options(self, box: str | Locator) -> Locator:
        """Open a select box, given by its key or itself."""
        box = self.keyed(box).get_by_role("combobox") if isinstance(box, str) else box
        options = self.page.get_by_role("option")
        # A menu closes when the page scrolls, which a click on a box out of view makes it do.
        for _ in range(10):
            box.click()
            self.settle()
            if options.count():
                break
        return options

    def within(self, key: str, shares: Sequence[Sequence[float]]) -> list[tuple[float, float]]:
        """The coordinates of points that are given as shares of a chart's width and height."""
        ranges = "plot => [plot.layout.xaxis.range, plot.layout.yaxis.range]"
        (left, right), (bottom, top) = self.chart(key).evaluate(ranges)
        return [(left + x * (right - left), bottom + y * (top - bottom)) for x, y in shares]

    def chart(self, key: str) -> Locator:
        """Plotly's element, once drawn. Its `data` and `layout` can be read with `evaluate`."""
        plot = self.keyed(key).locator(".lems-chart[data-drawn]")
        plot.wait_for()
        return plot

    def pixels(self, key: str, points: Sequence[Sequence[float]]) -> list[list[float]]:
        """Where points of a chart's first subplot are on the screen."""
        plot = self.chart(key)
        plot.scroll_into_view_if_needed()
        return plot.evaluate(
            """(plot, points) => {
                const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
                return points.map(([x, y]) =>
                    [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)]);
            }""",
            [[float(x), float(y)] for x, y in points],
        )

    def click_point(self, key: str, x: float, y: float) -> None:
        [(left, top)] = self.pixels(key, [(x, y)])
        self.page.mouse.move(left, top)
        self.chart(key).locator(".hovertext").first.wait_for()
        self.page.mouse.click(left, top)

    def drag(self, key: str, corners: Sequence[Sequence[float]], release: bool = True) -> None:
        """Drag through points in the data's coordinates: a lasso, or a box to zoom into."""
        start, *rest = self.pixels(key, corners)
        self.page.mouse.move(start[0], start[1])
        self.page.mouse.down()
        for left, top in rest:
            self.page.mouse.move(left, top)
        if release:
            self.page.mouse.up()

    def download(self, button: Locator) -> bytes:
        with self.page.expect_download() as started:
            button.click()
        return started.value.path().read_bytes()

    def faults(self) -> list[str]:
        """Errors in scripts, failures shown on the page, and requests that left the server."""
        shown = self.page.get_by_test_id("stException").or_(self.page.get_by_text("Something went wrong"))
        foreign = [url for url in self._requests if not url.startswith((self.url, "blob:", "data:"))]
        return self._errors + shown.all_inner_texts() + foreign

    def close(self) -> None:
        self.page.close()
