// A map's region labels. Which ones show depends on the zoom and on their widths, which only the browser knows.

const WIDEST_NAMED = 130; // a region's spread in pixels, beyond which its parts are named in its place
const NARROWEST_PARTED = 30; // and below which its parts are not
const [LABEL_HEIGHT, LABEL_GAP] = [20, 7];

class Labels {
  constructor(plot, choose) {
    Object.assign(this, { plot, choose, panels: [], placed: [], buttons: new Map() });
    this.layer = Object.assign(document.createElement("div"), { className: "lems-regions" });
    this.ruler = document.createElement("canvas").getContext("2d");
  }

  // `panels` has each panel's regions, a parent before its parts. `chosen` is [panel, region], or null.
  show(panels, chosen) {
    Object.assign(this, { panels, chosen: chosen?.join() });
    // Under the last drawing, which has the hovers.
    if (panels.length && !this.layer.isConnected) [...this.plot.querySelectorAll(".main-svg")].at(-1).before(this.layer);
    this.place();
  }

  // A panel's box, and the way from the data's coordinates to pixels.
  frame(panel) {
    const layout = this.plot._fullLayout, suffix = panel ? panel + 1 : "", scene = layout[`scene${suffix}`]?._scene;
    if (!scene) {
      const x = layout[`xaxis${suffix}`], y = layout[`yaxis${suffix}`];
      const along = ({ range: [low, high] }, value) => (value - low) / (high - low);
      const pixel = (at) => [x._offset + along(x, at[0]) * x._length, y._offset + (1 - along(y, at[1])) * y._length];
      return { box: [x._offset, y._offset, x._length, y._length], pixel };
    }
    const { l, t, w, h } = layout._size, [from, to] = layout[`scene${suffix}`].domain.x;
    const box = [l + w * from, t, w * (to - from), h], { model, view, projection } = scene.glplot.cameraParams;
    const times = (vector, matrix) => vector.map((_, row) => vector.reduce((sum, v, at) => sum + v * matrix[4 * at + row], 0));
    const pixel = (at) => {
      const [x, y, , depth] = [model, view, projection].reduce(times, [...at.map((v, axis) => v * scene.dataScale[axis]), 1]);
      return depth > 0 ? [box[0] + (box[2] * (1 + x / depth)) / 2, t + (h * (1 - y / depth)) / 2] : [NaN, NaN];
    };
    return { box, pixel };
  }

  place() {
    this.placed = this.panels.flatMap((regions, panel) => this.fitted(regions, panel));
    const buttons = new Map();
    for (const { key, text, size, broad, x, y, region } of this.placed) {
      const button = this.buttons.get(key + text) ?? this.button(region, text);
      button.title = `Select this region’s ${size.toLocaleString("en")} sentences`;
      button.setAttribute("aria-pressed", key === this.chosen);
      Object.assign(button.style, { left: `${x}px`, top: `${y}px`, font: this.font(broad) });
      buttons.set(key + text, button);
      if (!button.isConnected) this.layer.append(button);
    }
    this.buttons.forEach((button, key) => buttons.has(key) || button.remove());
    this.buttons = buttons;
  }

  font(broad) {
    return `${broad ? "700 14px" : "500 12px"} ${this.plot._fullLayout.font.family}`;
  }

  // Broad regions take their places first, and a label that finds no free place is left out.
  fitted(regions, panel) {
    const { box: [left, top, width, height], pixel } = this.frame(panel), placed = [];
    const parents = new Set(regions.filter(({ text }) => text).map(({ parent }) => parent));
    const spreads = [], covered = [];
    regions.forEach(({ text, size, parent, centre, spread }, number) => {
      const [across, down] = pixel(centre), key = [panel, number].join();
      const steps = centre.map((_, axis) => pixel(centre.with(axis, centre[axis] + spread)));
      spreads[number] = Math.hypot(...steps.flatMap(([x, y]) => [x - across, y - down])) / Math.sqrt(steps.length);
      const broad = !covered[parent], parted = spreads[number] > WIDEST_NAMED && parents.has(number) && parent !== null;
      const wanted = key === this.chosen || (!parted && (parent === null || spreads[parent] > NARROWEST_PARTED));
      const inView = across >= left && across <= left + width && down >= top && down <= top + height;
      covered[number] = !broad;
      if (!text || !wanted || !inView) return;
      this.ruler.font = this.font(broad);
      const half = this.ruler.measureText(text).width / 2 + 5;
      if (2 * half > width) return;
      const within = (value, low, high) => Math.min(Math.max(value, low), high);
      const x = within(across, left + half, left + width - half), gap = LABEL_GAP * (broad ? 1 : 3);
      const isFree = (y) =>
        placed.every((other) => Math.abs(other.x - x) > other.half + half + gap || Math.abs(other.y - y) > LABEL_HEIGHT + gap / 2);
      const beside = LABEL_HEIGHT / 2 + 2 * spreads[number] + 3; // so as not to hide a small island
      const y = (spreads[number] < 6 ? [-beside, beside] : broad ? [0, -12, 12, -24, 24] : [0])
        .map((shift) => within(down + shift, top + LABEL_HEIGHT / 2, top + height - LABEL_HEIGHT / 2))
        .find(isFree);
      if (y === undefined) return;
      covered[number] = true;
      placed.push({ key, text, size, broad, x, y, half, region: [panel, number] });
    });
    return placed;
  }

  button(region, text) {
    const button = Object.assign(document.createElement("button"), { textContent: text, dir: "auto" });
    button.onclick = () => this.choose(region);
    // A drag that starts on a label is the plot's.
    button.onmousedown = ({ clientX, clientY, shiftKey }) => {
      const pressed = new AbortController(), { signal } = pressed;
      const moved = (event) => {
        if (Math.hypot(event.clientX - clientX, event.clientY - clientY) < 5) return;
        pressed.abort();
        const below = document.elementsFromPoint(clientX, clientY).find((element) => element.matches(".nsewdrag"));
        below?.dispatchEvent(new MouseEvent("mousedown", { clientX, clientY, shiftKey, buttons: 1, bubbles: true }));
      };
      document.addEventListener("mousemove", moved, { signal, capture: true });
      document.addEventListener("mouseup", () => pressed.abort(), { signal });
    };
    return button;
  }

  // Those now shown, for an exported figure.
  annotations() {
    const { l, t, w, h } = this.plot._fullLayout._size;
    return this.placed.map(({ text, broad, x, y }) => ({
      text: text.replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
      ...{ x: (x - l) / w, y: 1 - (y - t) / h, xref: "paper", yref: "paper", xanchor: "center", yanchor: "middle" },
      ...{ showarrow: false, borderpad: 0, bgcolor: "rgba(255,255,255,0.75)" },
      font: broad ? { size: 12, weight: 700 } : { size: 11 },
    }));
  }
}
