// The browser's half of chart.py. Streamlit calls the default export whenever the data or the theme changes.

const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false, doubleClick: "reset" };
const MAP_CONFIG = { scrollZoom: true, doubleClick: false };
const PNG_SCALE = 3;
const MOVING = "moving"; // as the last trace's `meta`, lets it change without the others being redrawn
const SCENES = ["scene", "scene2"];
const CAMERA_AT_REST = 300; // milliseconds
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

function lassosOf({ path, xref }) {
  return path.split("Z").filter(Boolean).map((ring) => {
    const corners = ring.slice(1).split("L").map((corner) => corner.split(",").map(Number));
    return { x: corners.map(([x]) => x), y: corners.map(([, y]) => y), axis: xref };
  });
}

function selectionOf({ x, y, axis }) {
  const path = `M${x.map((across, at) => `${across},${y[at]}`).join("L")}Z`;
  return { type: "path", path, xref: axis, yref: axis.replace("x", "y") };
}

const untouched = () => ({ clicked: null, lassos: [], region: null, hidden: [], windows: {}, cameras: {} });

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
    this.labels = new Labels(this.plot, (region) => {
      const again = region.join() === this.events.region?.join();
      this.change({ clicked: null, lassos: [], region: again ? null : region });
    });
    this.plot.addEventListener("pointerdown", () => this.hold(), true);
    for (const type of ["pointerdown", "wheel"]) this.plot.addEventListener(type, () => (this.steered = true), true);
    // With Alt, Plotly would cut a hole in a lasso, which the events cannot say.
    this.plot.addEventListener("mousedown", (event) => Object.defineProperty(event, "altKey", { value: false }), true);
    // The wheel is the page's, unless Ctrl is held or it is a pinch.
    const scrolls = (event) => !this.in3d && !event.ctrlKey && !event.metaKey;
    this.plot.addEventListener("wheel", (event) => scrolls(event) && event.stopPropagation(), true);
  }

  // A redraw would end a drag, so it waits until Plotly has reported one.
  hold() {
    this.held = null;
    if (!this.options.lasso) return;
    const released = new Promise((done) => {
      for (const end of ["pointerup", "pointercancel"]) addEventListener(end, done, { once: true, capture: true });
    });
    this.dragging = released.then(() => new Promise((done) => setTimeout(done, 60)));
  }

  update(data, report, reportReset, reportWidth) {
    Object.assign(this, { report, reportReset, reportWidth });
    const dark = isDark(this.plot), text = data.slice(data.indexOf("\n") + 1);
    if (text === this.text && dark === this.dark) return;
    if (dark !== this.dark) this.parsed.clear();
    const [remembered, options, layout, ...traces] = data.split("\n");
    Object.assign(this, { text, dark, layout, traces, options: JSON.parse(options) });
    const { view, legend } = this.options;
    if (view !== this.events?.view) {
      const stale = this.events?.clicked != null || (this.events && this.options.lasso);
      const kept = JSON.parse(remembered);
      this.events = kept?.view === view ? kept : { view, legend, clicks: 0, ...untouched() };
      // Python would otherwise revive the old events on coming back to their view.
      if (stale) report(this.events);
    }
    if (legend !== this.events.legend) {
      if (this.events.hidden.length) this.send({ legend, hidden: [] });
      this.events = { ...this.events, legend };
    }
    this.plot.style.height = `${JSON.parse(layout).height ?? 360}px`;
    return this.redraw();
  }

  redraw() {
    const turn = (this.turn = {});
    const draw = () => turn === this.turn && this.plot.isConnected && this.draw();
    this.queue = this.queue.catch(() => {}).then(() => loadPlotly(this.options.script)).then(() => this.dragging).then(draw);
    return this.queue;
  }

  async draw() {
    const parse = (text) => (this.dark ? recoloured(JSON.parse(text), this.options.dark) : JSON.parse(text));
    // Plotly skips a trace whose arrays are the very ones that it drew last time.
    this.parsed = new Map(this.traces.map((text) => [text, this.parsed.get(text) ?? parse(text)]));
    const data = this.traces.map((text) => this.parsed.get(text));
    const { meta, ...layout } = parse(this.layout);
    this.in3d = data.some((trace) => trace.type === "scatter3d");
    const modes = this.modes();
    if (!modes.includes(this.mode)) this.mode = modes[0];
    const ink = this.dark ? this.options.dark[this.options.ink] : this.options.ink;
    Object.assign(layout, {
      width: this.plot.clientWidth || undefined,
      height: this.plot.clientHeight || layout.height,
      uirevision: `${this.options.view} ${this.resets}`,
      dragmode: this.mode ?? false,
      selections: this.events.lassos.map((lasso) => ({ ...selectionOf(lasso), line: { color: ink, width: 1.5 } })),
    });
    if (this.options.lasso) this.impose(data, layout);
    else layout.legend = { ...layout.legend, uirevision: `${layout.uirevision} ${this.options.legend}` };
    this.plot.style.setProperty("--paper", layout.template?.layout.paper_bgcolor);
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
      await Plotly.react(this.plot, data, layout, { ...CONFIG, ...(this.options.lasso && MAP_CONFIG), plotGlPixelRatio: devicePixelRatio });
    }
    this.labels.show(meta?.regions ?? [], this.events.region);
    if (first) this.listen();
    this.drawTools(modes);
    this.plot.dataset.drawn = Number(this.plot.dataset.drawn ?? 0) + 1;
    if (this.options.measure && width && width !== this.width) this.reportWidth((this.width = width));
    if (this.revision !== uirevision) Object.assign(this, { revision: uirevision, steered: false });
    this.watchCameras();
  }

  // Python acts on the events, so they alone decide what a chart with a lasso shows.
  impose(data, layout) {
    const { hidden, windows, lassos } = this.events;
    for (const trace of data) {
      trace.visible = hidden.includes(trace.legendgroup) ? "legendonly" : true;
      if (!lassos.length) trace.selectedpoints = null;
    }
    for (const [axis, ranges] of Object.entries(windows)) {
      ranges.forEach((range, at) => (layout[`${"xy"[at]}axis${axis.slice(1)}`].range = [...range]));
    }
    layout.legend = { ...layout.legend, itemdoubleclick: false };
    const cameras = this.revision === layout.uirevision ? this.cameras() : this.events.cameras;
    for (const name of SCENES.filter((name) => layout[name])) {
      Object.assign(layout[name], { uirevision: layout.uirevision }, cameras[name] && { camera: structuredClone(cameras[name]) });
    }
    layout.uirevision = undefined;
  }

  // From the scenes themselves: the layout's cameras are often those of an earlier view.
  cameras() {
    const scenes = SCENES.map((name) => [name, this.plot._fullLayout?.[name]?._scene]).filter(([, scene]) => scene);
    return Object.fromEntries(scenes.map(([name, scene]) => [name, scene.getCamera()]));
  }

  // A camera glides on after Plotly's last event, so the labels follow each frame that a scene draws.
  watchCameras() {
    for (const name of Object.keys(this.cameras())) {
      const scene = this.plot._fullLayout[name]._scene;
      scene.glplot.onrender = () => {
        scene.render();
        const seen = scene.glplot.cameraParams.view.join();
        if (seen === scene.seen) return;
        scene.seen = seen;
        this.labels.place();
        clearTimeout(this.gliding);
        if (this.steered) this.gliding = setTimeout(() => this.send({ cameras: this.cameras() }), CAMERA_AT_REST);
      };
    }
  }

  modes() {
    if (this.in3d) return ["turntable", "pan"];
    return [...(this.options.lasso ? ["lasso"] : []), ...(this.options.zoom ? ["zoom", "pan"] : [])];
  }

  listen() {
    this.plot.on("plotly_click", ({ points }) => {
      const clicked = points[0]?.customdata;
      if (!this.options.click || clicked == null || JSON.stringify(clicked) === this.held) return;
      // A 3-D scene repeats the event for as long as the button is down.
      this.held = JSON.stringify(clicked);
      this.send({ clicked: ArrayBuffer.isView(clicked) ? [...clicked] : clicked, clicks: this.events.clicks + 1 });
    });
    if (!this.options.lasso) return;
    this.plot.on("plotly_selected", (event) => {
      const shape = ({ x, y, axis }) => JSON.stringify([x, y, axis]);
      const known = new Map(this.events.lassos.map((lasso) => [shape(lasso), lasso]));
      const drawn = (event?.selections ?? []).flatMap(lassosOf);
      if (drawn.every((lasso) => known.has(shape(lasso)))) return; // a redraw says it again
      const lassos = drawn.map((lasso) => known.get(shape(lasso)) ?? { ...lasso, legend: this.options.legend });
      this.send({ clicked: null, region: null, lassos });
      if (lassos.length > event.selections.length) this.redraw(); // as the rings that Python will be joining
    });
    this.plot.on("plotly_deselect", () => this.change({ clicked: null, lassos: [], region: null }));
    this.plot.on("plotly_doubleclick", () => this.mode === "lasso" || this.change({ windows: {} }));
    this.plot.on("plotly_legendclick", ({ curveNumber }) => {
      const { data } = this.plot, group = data[curveNumber].legendgroup, was = this.events.hidden;
      const hidden = was.includes(group) ? was.filter((other) => other !== group) : [...was, group];
      // Hiding the last entry shows them all, rather than nothing.
      const blank = data.every(({ legendgroup }) => legendgroup === undefined || hidden.includes(legendgroup));
      this.change({ hidden: blank ? [] : hidden });
      return false;
    });
    this.plot.on("plotly_relayouting", () => this.labels.place());
    this.plot.on("plotly_relayout", (changes) => {
      this.labels.place();
      const windows = { ...this.events.windows }, layout = this.plot._fullLayout;
      for (const [, suffix] of Object.keys(changes).join().matchAll(/\b[xy]axis(\d*)\.range/g)) {
        windows[`x${suffix}`] = [..."xy"].map((letter) => [...layout[`${letter}axis${suffix}`].range]);
      }
      this.send({ windows });
    });
  }

  send(change) {
    const events = { ...this.events, ...change };
    if (JSON.stringify(events) === JSON.stringify(this.events)) return;
    this.events = events;
    this.report(events);
  }

  change(change) {
    this.send(change);
    this.redraw();
  }

  drawTools(modes) {
    const button = (label, title, onclick, pressed) => {
      const element = Object.assign(document.createElement("button"), { textContent: label, title, onclick });
      if (pressed !== undefined) element.setAttribute("aria-pressed", pressed);
      return element;
    };
    const names = {
      lasso: ["Lasso", "Drag around points to select them. Hold Shift to add more"],
      zoom: ["Zoom", `Drag a box to zoom into it${this.options.lasso ? ", or scroll with Ctrl held" : ""}`],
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
      this.change(untouched());
      if (this.options.lasso) this.reportReset();
    };
    this.tools.replaceChildren(
      ...modes.map((mode) => button(...names[mode], choose(mode), mode === this.mode)),
      ...(modes.length ? [button("Reset", "Undo the zoom and any selection", reset)] : []),
      button("SVG", "Save as vectors, on white", () => this.save("svg")),
      button("PNG", "Save at three times this size, on white", () => this.save("png")),
    );
  }

  // The present view, in the light colours, and with WebGL traces redrawn as vectors.
  save(format) {
    const { meta, ...layout } = JSON.parse(this.layout);
    for (const [name, part] of Object.entries(this.plot.layout)) {
      if (/^[xy]axis/.test(name)) layout[name] = { ...layout[name], range: part.range, autorange: false };
    }
    for (const [name, camera] of Object.entries(this.cameras())) layout[name] = { ...layout[name], camera };
    layout.selections = this.events.lassos.map(selectionOf);
    layout.annotations = [...(layout.annotations ?? []), ...this.labels.annotations()];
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
    clearTimeout(this.gliding);
    this.observer.disconnect();
    window.Plotly?.purge(this.plot);
    this.tools.remove();
    this.plot.remove();
  }
}

export default function ({ parentElement, data, setStateValue, setTriggerValue }) {
  if (!charts.has(parentElement)) charts.set(parentElement, new Chart(parentElement));
  const chart = charts.get(parentElement);
  const state = (name) => (value) => setStateValue(name, value);
  chart.update(new TextDecoder().decode(data), state("events"), () => setTriggerValue("reset", true), state("width"));
  return () => {
    chart.remove();
    charts.delete(parentElement);
  };
}
