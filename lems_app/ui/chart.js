// The browser's half of chart.py. Streamlit calls the default export whenever the data or the theme changes.

const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false, doubleClick: "reset" };
const PNG_SCALE = 3;
const MOVING = "moving"; // as the last trace's `meta`, lets it change without the others being redrawn
const charts = new WeakMap();

function loadPlotly(address) {
  window.lemsPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = resolve;
    script.onerror = () => reject(new Error("The chart's script did not load. Reload the page."));
    document.head.append(script);
  });
  return window.lemsPlotly;
}

function isDark(element) {
  const [red, green, blue] = getComputedStyle(element).color.match(/[\d.]+/g).map(Number);
  return red + green + blue > 384; // light text
}

// Only under keys that hold colours, so that a sentence which spells a colour is left alone.
function recoloured(value, swaps, isColour = false) {
  if (typeof value === "string") return (isColour && swaps[value]) || value;
  if (Array.isArray(value)) {
    return isColour || typeof value[0] === "object" ? value.map((item) => recoloured(item, swaps, isColour)) : value;
  }
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, recoloured(item, swaps, key.includes("color"))]),
  );
}

function polygonOf(selection) {
  if (selection.type === "rect") {
    const { x0, x1, y0, y1 } = selection;
    return { x: [x0, x1, x1, x0], y: [y0, y0, y1, y1], axis: selection.xref };
  }
  const corners = selection.path.slice(1, -1).split("L").map((corner) => corner.split(",").map(Number));
  return { x: corners.map(([x]) => x), y: corners.map(([, y]) => y), axis: selection.xref };
}

class Chart {
  constructor(parent) {
    this.tools = Object.assign(document.createElement("div"), { className: "lems-chart-tools" });
    this.plot = Object.assign(document.createElement("div"), { className: "lems-chart" });
    parent.append(this.tools, this.plot);
    this.parsed = new Map();
    this.resets = 0;
    this.queue = Promise.resolve();
    this.observer = new ResizeObserver(() => {
      clearTimeout(this.resizing);
      this.resizing = setTimeout(() => {
        const width = this.plot.clientWidth;
        if (width && this.plot.layout && width !== this.plot.layout.width) this.redraw();
      }, 100);
    });
    this.observer.observe(this.plot);
    this.plot.addEventListener("pointerdown", () => (this.held = null), true);
  }

  update(text, report) {
    this.report = report;
    const dark = isDark(this.plot);
    if (text === this.text && dark === this.dark) return;
    if (dark !== this.dark) this.parsed.clear();
    const [options, layout, ...traces] = text.split("\n");
    const view = this.options?.view;
    Object.assign(this, { text, dark, layout, traces, options: JSON.parse(options) });
    if (view !== this.options.view) {
      // Python would otherwise revive the old events on coming back to their view.
      if (this.events?.lasso || this.events?.clicked != null) report(null);
      this.events = { view: this.options.view, clicked: null, clicks: 0, lasso: null };
      this.selections = [];
    }
    this.plot.style.height = `${JSON.parse(layout).height ?? 360}px`;
    return this.redraw();
  }

  redraw() {
    const turn = (this.turn = {});
    const draw = () => turn === this.turn && this.plot.isConnected && this.draw();
    this.queue = this.queue.catch(() => {}).then(() => loadPlotly(this.options.script)).then(draw);
    return this.queue;
  }

  async draw() {
    const parse = (text) => (this.dark ? recoloured(JSON.parse(text), this.options.dark) : JSON.parse(text));
    // Plotly skips a trace whose arrays are the very ones that it drew last time.
    this.parsed = new Map(this.traces.map((text) => [text, this.parsed.get(text) ?? parse(text)]));
    const data = this.traces.map((text) => this.parsed.get(text));
    const layout = parse(this.layout);
    this.solid = data.some((trace) => trace.type === "scatter3d");
    const modes = this.modes();
    if (!modes.includes(this.mode)) this.mode = modes[0];
    const ink = this.dark ? this.options.dark[this.options.ink] : this.options.ink;
    Object.assign(layout, {
      width: this.plot.clientWidth || undefined,
      height: this.plot.clientHeight || layout.height,
      uirevision: `${this.options.view} ${this.resets}`,
      dragmode: this.mode ?? false,
      selections: this.selections.map((selection) => ({ ...selection, line: { color: ink, width: 1.5 } })),
    });
    const first = !this.plot.layout;
    const { width, uirevision } = layout;
    const still = [this.layout, this.dark, this.mode, width, uirevision, ...this.traces.slice(0, -1)];
    const unchanged = still.length === this.still?.length && still.every((part, at) => part === this.still[at]);
    const onlyLastMoved = unchanged && data.at(-1)?.meta === MOVING;
    this.still = still;
    if (onlyLastMoved) {
      const instantly = { mode: "immediate", transition: { duration: 0 }, frame: { duration: 0, redraw: false } };
      await Plotly.animate(this.plot, { data: data.slice(-1), traces: [data.length - 1] }, instantly);
    } else {
      await Plotly.react(this.plot, data, layout, { ...CONFIG, plotGlPixelRatio: devicePixelRatio });
    }
    if (first) this.listen();
    this.drawTools(modes);
    this.plot.dataset.drawn = Number(this.plot.dataset.drawn ?? 0) + 1;
    if (this.options.announce) this.send({ drawn: true });
  }

  modes() {
    if (this.solid) return ["turntable", "pan"];
    return [...(this.options.lasso ? ["lasso"] : []), ...(this.options.zoom ? ["zoom", "pan"] : [])];
  }

  listen() {
    this.plot.on("plotly_click", ({ points }) => {
      const clicked = points[0]?.customdata;
      if (!this.options.click || clicked == null || JSON.stringify(clicked) === this.held) return;
      // A solid scene repeats the event for as long as the button is down.
      this.held = JSON.stringify(clicked);
      this.send({ clicked: ArrayBuffer.isView(clicked) ? [...clicked] : clicked, clicks: this.events.clicks + 1 });
    });
    this.plot.on("plotly_selected", (event) => {
      const latest = event?.selections?.at(-1);
      if (!latest) return;
      const { type, path, x0, x1, y0, y1, xref, yref } = latest;
      const lasso = polygonOf(latest);
      if (JSON.stringify(lasso) === JSON.stringify(this.events.lasso)) return; // a redraw says it again
      this.selections = [{ type, path, x0, x1, y0, y1, xref, yref }];
      this.send({ clicked: null, lasso });
    });
    this.plot.on("plotly_deselect", () => this.clear());
  }

  send(change) {
    const events = { ...this.events, ...change };
    if (JSON.stringify(events) === JSON.stringify(this.events)) return;
    this.events = events;
    this.report(events);
  }

  clear() {
    this.selections = [];
    this.send({ clicked: null, lasso: null });
  }

  drawTools(modes) {
    const button = (label, title, onclick, pressed) => {
      const element = Object.assign(document.createElement("button"), { textContent: label, title, onclick });
      if (pressed !== undefined) element.setAttribute("aria-pressed", pressed);
      return element;
    };
    const names = {
      lasso: ["Lasso", "Drag around points to select them"],
      zoom: ["Zoom", "Drag a box to zoom into it"],
      pan: ["Pan", "Drag to move the view"],
      turntable: ["Rotate", "Drag to turn the view, and scroll to zoom"],
    };
    const choose = (mode) => () => {
      this.mode = mode;
      this.redraw();
    };
    const reset = () => {
      this.resets += 1;
      this.parsed.clear();
      this.clear();
      this.redraw();
    };
    this.tools.replaceChildren(
      ...modes.map((mode) => button(...names[mode], choose(mode), mode === this.mode)),
      ...(modes.length ? [button("Reset", "Undo the zoom and the selection", reset)] : []),
      button("SVG", "Save as vectors, on white", () => this.save("svg")),
      button("PNG", "Save at three times this size, on white", () => this.save("png")),
    );
  }

  // The present view, in the light colours, and with WebGL traces redrawn as vectors.
  save(format) {
    const layout = JSON.parse(this.layout);
    for (const [name, part] of Object.entries(this.plot.layout)) {
      if (/^[xy]axis/.test(name)) layout[name] = { ...layout[name], range: part.range, autorange: false };
      if (name.startsWith("scene")) layout[name] = { ...layout[name], camera: part.camera };
    }
    layout.selections = this.selections;
    // The app's own font does not travel with the file, and boxes measured in it would not fit another.
    layout.font = { ...layout.font, family: "Helvetica, Arial, sans-serif" };
    const data = this.traces.map((text, index) => {
      const trace = { ...JSON.parse(text), visible: this.plot.data[index].visible };
      return trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace;
    });
    const { width, height } = this.plot.layout;
    const scale = format === "png" ? PNG_SCALE : 1;
    return Plotly.downloadImage({ data, layout, config: CONFIG }, { format, width, height, scale, filename: this.options.name });
  }

  remove() {
    this.observer.disconnect();
    window.Plotly?.purge(this.plot);
    this.tools.remove();
    this.plot.remove();
  }
}

export default function ({ parentElement, data, setStateValue }) {
  if (!charts.has(parentElement)) charts.set(parentElement, new Chart(parentElement));
  const chart = charts.get(parentElement);
  chart.update(new TextDecoder().decode(data), (events) => setStateValue("events", events));
  return () => {
    chart.remove();
    charts.delete(parentElement);
  };
}
