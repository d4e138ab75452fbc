// Pans, zooms and windows one scan. What a drag means is up to the present tool.
import { get, request } from "./api.js";
import { button, guarded, h } from "./dom.js";
import { FRAME_PX, RULER, along, ascan, blank, caption, colour, rulers, shape, stroke } from "./drawing.js";
import { Tiles } from "./tiles.js";

const ordered = ([x0, y0], [x1, y1]) => [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];

export class Viewer {
  /** `onpick` hears of a click, and `onresize` of a dragged corner of the chosen shape. */
  constructor({ onpick, onresize, ontool } = {}) {
    Object.assign(this, { onpick, onresize, ontool, shapes: [], overlays: true, inverted: false, tool: null, trace: {} });
    this.canvas = h("canvas.scan", { "aria-label": "Scan", oncontextmenu: (event) => event.preventDefault() });
    this.side = h("canvas.trace", { hidden: true, "aria-label": "A-scan" });
    this.readout = h("span.grow");
    this.element = h("div.glass", this.canvas, this.side);
    this.sliders = ["Level", "Width"].map((name) => h("input", { type: "range", min: -1, max: 1, step: 0.005, value: 0, "aria-label": name, oninput: () => this.slide() }));
    for (const name of ["pointerdown", "pointermove", "pointerup", "wheel"]) {
      this.canvas.addEventListener(name, guarded((event) => this.facts && this[name](event, [event.offsetX, event.offsetY])), { passive: false });
    }
    new ResizeObserver(() => (this.fitted ? this.fit() : this.redraw())).observe(this.canvas);
  }

  /** The controls that every viewer has, and their keys. */
  controls() {
    const invert = button("Invert", () => {
      invert.ariaPressed = this.inverted = !this.inverted;
      this.setWindow(this.window);
    }, "I");
    const middle = () => [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
    const pan = (by) => () => this.move([this.origin[0] + (by * 0.7 * this.canvas.clientWidth) / this.zoom[0], this.origin[1]]);
    return {
      buttons: [button("Fit", () => this.fit(), "F"), invert, button("Auto", () => this.autoWindow(), "A", { title: "Window what is in view" }), this.sliders.map((slider) => h("label", slider.ariaLabel, slider))],
      keys: {
        F: ["Fit the scan", () => this.fit()], I: ["Invert", () => invert.click()], A: ["Window what is in view (or drag with the right button)", () => this.autoWindow()],
        "+": ["Zoom in (or the wheel)", () => this.zoomBy(1.5, middle())], "=": ["", () => this.zoomBy(1.5, middle())], "-": ["Zoom out", () => this.zoomBy(1 / 1.5, middle())],
        ArrowRight: ["Pan along", pan(1)], ArrowLeft: ["Pan back", pan(-1)], Escape: ["Put the tool down", () => this.setTool(null)],
      },
    };
  }

  /** Another beam of one shot keeps the view and the window. */
  async open(shot, index) {
    const path = (this.path = `shots/${shot}/scans/${index}`), facts = await get(path);
    if (path !== this.path) return;
    const same = shot === this.shot && String(facts.shape) === String(this.facts?.shape);
    Object.assign(this, { shot, facts, heat: null, ruler: null, trace: {}, tiles: new Tiles(path, facts, () => this.redraw()) });
    this.side.hidden = facts.modality === "rt";
    this.setWindow(same ? this.window : facts.window);
    if (!same) this.fit();
  }

  clear() {
    Object.assign(this, { facts: null, path: null, shot: null });
    this.redraw();
  }

  setWindow([low, high]) {
    if (!this.facts) return;
    this.window = [low, Math.max(high, low + 1)];
    this.tiles.setWindow(...this.window, this.inverted);
    const [first, last] = this.facts.window;
    this.sliders[0].value = (low + high - first - last) / 2 / (last - first);
    this.sliders[1].value = Math.log2((high - low) / (last - first)) / 6;
    this.redraw();
  }

  slide() {
    const [first, last] = this.facts.window, [level, width] = this.sliders.map((slider) => slider.valueAsNumber);
    const middle = (first + last) / 2 + level * (last - first), half = ((last - first) / 2) * 2 ** (6 * width);
    this.setWindow([middle - half, middle + half]);
  }

  autoWindow() {
    const [x0, y0, x1, y1] = this.inView(), values = [];
    for (let i = 0.5; i < 60; i++) for (let j = 0.5; j < 60; j++) values.push(this.tiles.valueAt(x0 + ((x1 - x0) * i) / 60, y0 + ((y1 - y0) * j) / 60));
    const sorted = Uint16Array.from(values.filter((value) => value !== undefined)).sort();
    if (sorted.length) this.setWindow([0.002, 0.998].map((share) => sorted[Math.floor(share * sorted.length)]));
  }

  /** A tool has a `name`, `draws` a "box", "line" or "rows", and is `done` with the drag's two ends. */
  setTool(tool) {
    Object.assign(this, { tool, drag: null, ruler: null });
    this.canvas.style.cursor = tool ? "crosshair" : "";
    this.ontool?.(tool);
    this.redraw();
  }

  toScreen([x, y]) { return [RULER.left + (x - this.origin[0]) * this.zoom[0], RULER.top + (y - this.origin[1]) * this.zoom[1]]; }
  toScan([x, y]) { return [this.origin[0] + (x - RULER.left) / this.zoom[0], this.origin[1] + (y - RULER.top) / this.zoom[1]]; }
  corners([x0, y0, x1, y1], margin) { return [this.toScreen([x0, y0]).map((k) => k - margin), this.toScreen([x1, y1]).map((k) => k + margin)]; }
  room() { return [this.canvas.clientWidth - RULER.left, this.canvas.clientHeight - RULER.top].map((side) => Math.max(side, 1)); }

  inView() {
    const [rows, columns] = this.facts.shape, far = this.toScan([this.canvas.clientWidth, this.canvas.clientHeight]);
    return [Math.max(this.origin[0], 0), Math.max(this.origin[1], 0), Math.min(far[0], columns), Math.min(far[1], rows)];
  }

  fit() {
    if (!this.facts) return;
    const size = this.facts.shape.toReversed(), zooms = this.room().map((side, axis) => side / size[axis]);
    this.zoom = this.whole = this.facts.modality === "rt" ? zooms.map(() => Math.min(...zooms)) : zooms;
    this.centreOn(size.map((side) => side / 2));
    this.fitted = true;
  }

  centreOn(point) { this.move(this.room().map((side, axis) => point[axis] - side / 2 / this.zoom[axis])); }

  move(origin) {
    const size = this.facts.shape.toReversed(), seen = this.room().map((side, axis) => side / this.zoom[axis]);
    this.origin = origin.map((place, axis) => Math.max(-0.9 * seen[axis], Math.min(size[axis] - 0.1 * seen[axis], place)));
    this.fitted = false;
    this.redraw();
  }

  /** Brings a box into view, large enough to judge. */
  focus([x0, y0, x1, y1]) {
    const size = [x1 - x0, y1 - y0], room = this.room();
    const wanted = Math.min(...size.map((side, axis) => (0.5 * room[axis]) / side / this.whole[axis]), (this.facts.modality === "rt" ? 1.5 : 4) / this.whole[0]);
    if (wanted <= 1.3) return this.fit();
    this.zoom = this.whole.map((zoom, axis) => zoom * (axis && this.facts.modality !== "rt" ? 1 : wanted));
    return this.centreOn([(x0 + x1) / 2, this.zoom[1] * this.facts.shape[0] <= room[1] + 1 ? this.facts.shape[0] / 2 : (y0 + y1) / 2]);
  }

  zoomBy(factor, at) {
    const held = this.toScan(at), allowed = Math.max(0.5 * this.whole[0] / this.zoom[0], Math.min(64 / this.zoom[0], factor));
    this.zoom = this.zoom.map((zoom) => zoom * allowed);
    this.move(held.map((place, axis) => place - (at[axis] - [RULER.left, RULER.top][axis]) / this.zoom[axis]));
  }

  wheel(event, at) {
    event.preventDefault();
    this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), at);
  }

  pointerdown(event, at) {
    document.activeElement.blur();
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = { at, from: this.toScan(at), origin: this.origin, window: this.window, button: event.button, tool: event.button ? null : this.tool };
    const chosen = this.overlays && this.onresize && !this.tool && !event.button && this.shapes.find((one) => one.chosen);
    const frame = chosen && this.corners(chosen.box, FRAME_PX);
    const [i, j] = frame ? [0, 1].map((axis) => frame.findIndex((corner) => Math.abs(corner[axis] - at[axis]) < 6)) : [-1, -1];
    if (i >= 0 && j >= 0) {
      const grip = [chosen.box[2 * i] - this.drag.from[0], chosen.box[1 + 2 * j] - this.drag.from[1]];
      Object.assign(this.drag, { grip, from: [chosen.box[2 - 2 * i], chosen.box[3 - 2 * j]], tool: { draws: "box", done: (box) => this.onresize(box) } });
    }
  }

  pointermove(event, at) {
    const { drag } = this, shift = drag && at.map((place, axis) => place - drag.at[axis]);
    if (drag && Math.hypot(...shift) > 3) drag.moved = true;
    if (drag?.tool) drag.to = this.toScan(at).map((place, axis) => place + (drag.grip?.[axis] ?? 0));
    else if (drag?.button === 2) {
      const [low, high] = drag.window, middle = (low + high) / 2 + (shift[1] * (high - low)) / 300, half = ((high - low) / 2) * 2 ** (shift[0] / 150);
      this.setWindow([middle - half, middle + half]);
    } else if (drag?.moved) this.move(drag.origin.map((place, axis) => place - shift[axis] / this.zoom[axis]));
    this.pointer = this.toScan(at);
    this.redraw();
  }

  pointerup(event, at) {
    const { drag } = this;
    this.drag = null;
    this.redraw();
    if (drag?.tool && drag.moved) return drag.tool.done(ordered(drag.from, drag.to), [drag.from, drag.to]);
    if (!drag || drag.moved || drag.button) return undefined;
    const under = this.shapes.filter((one) => one.id && this.overlays && this.corners(one.box, FRAME_PX + 2).every((corner, far) => corner.every((place, axis) => place < at[axis] !== Boolean(far))));
    const area = ({ box: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0);
    return this.onpick?.(under.sort((a, b) => area(a) - area(b))[0]?.id);
  }

  /** In ultrasound the two axes differ, so each is given. */
  lengthText([from, to]) {
    const { columns, rows } = this.facts.axes, [across, down] = [columns, rows].map((axis, k) => Math.abs(to[k] - from[k]) * (axis?.step ?? 1));
    if (this.facts.modality === "rt") return `${Math.hypot(across, down).toFixed(2)} ${columns?.unit ?? "px"}`;
    return `${across.toFixed(1)} ${columns?.unit ?? "px"} along, ${down.toFixed(2)} ${rows?.unit ?? "rows"}`;
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      const pen = blank(this.canvas);
      this.canvas.dataset.whole = Boolean(this.facts && this.drawTiles(pen));
      if (!this.facts) return;
      if (this.heat) {
        const [[x0, y0], [x1, y1]] = this.corners(this.heat.box, 0);
        pen.drawImage(this.heat.picture, x0, y0, x1 - x0, y1 - y0);
      }
      if (this.overlays) for (const one of this.shapes) shape(pen, this, one);
      this.drawTool(pen);
      rulers(pen, this);
      this.drawReadout();
    });
  }

  /** Coarse tiles first, so that something shows while the fine ones come. True once all are here. */
  drawTiles(pen) {
    const { levels, tile: size } = this.facts, [x0, y0, x1, y1] = this.inView();
    const zoom = Math.max(Math.sqrt(this.zoom[0] * this.zoom[1]), Math.min(...this.zoom)) * devicePixelRatio;
    const finest = Math.max(0, Math.min(levels - 1, Math.floor(-Math.log2(zoom) + 0.3)));
    let whole = true;
    pen.imageSmoothingEnabled = this.facts.modality !== "rt" || zoom < 4;
    for (const level of new Set([levels - 1, Math.min(finest + 2, levels - 1), finest])) {
      const span = size * 2 ** level;
      for (let row = Math.floor(y0 / span); row * span < y1; row++) {
        for (let column = Math.floor(x0 / span); column * span < x1; column++) {
          const tile = this.tiles.get(level, row, column), picture = tile && this.tiles.picture(tile);
          whole &&= Boolean(tile);
          if (!tile) continue;
          const box = [column * span, row * span, column * span + picture.width * 2 ** level, row * span + picture.height * 2 ** level];
          const [[left, top], [right, bottom]] = this.corners(box, 0).map((corner) => corner.map(Math.round));
          pen.drawImage(picture, left, top, right - left, bottom - top);
        }
      }
    }
    return whole;
  }

  drawTool(pen) {
    const { drag } = this, tint = colour("accent"), ends = drag?.tool && drag.to ? [drag.from, drag.to] : this.ruler;
    if (!ends) return;
    const [[x0, y0], [x1, y1]] = ends.map((point) => this.toScreen(point)), draws = drag?.tool?.draws ?? "line";
    if (draws === "box") stroke(pen, [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], tint, { closed: true });
    if (draws === "rows") for (const y of [y0, y1]) stroke(pen, [[0, y], [this.canvas.clientWidth, y]], tint);
    if (draws === "line") {
      stroke(pen, [[x0, y0], [x1, y1]], tint);
      caption(pen, this.lengthText(ends), [x1 + 10, y1 - 6], tint);
    }
  }

  drawReadout() {
    const { axes, shape: [rows, columns], zero, percent, low, step } = this.facts, [x, y] = this.pointer ?? [columns / 2, -1];
    const value = x >= 0 && x < columns && y >= 0 && y < rows ? this.tiles.valueAt(x, y) : undefined;
    const place = [[axes.columns, x], [axes.rows, y]].map(([axis, edge]) => `${along(axis, edge).toFixed(axis ? 2 : 0)} ${axis?.unit ?? "px"}`);
    const level = percent ? `${((value - zero) * percent).toFixed(1)} %` : `value ${+(low + value * step).toPrecision(6)}`;
    this.readout.textContent = this.tool?.hint ?? (value === undefined ? "" : `${place.join(",  ")}   ${level}`);
    if (this.side.hidden) return;
    const { trace } = this, column = Math.max(0, Math.min(columns - 1, Math.floor(x)));
    if (trace.column !== column && !trace.busy) {
      Object.assign(trace, { column, busy: true });
      request(`${this.path}/traces/${column}`).then((response) => response.arrayBuffer()).then((bytes) => (trace.values = new Uint16Array(bytes)), () => {})
        .then(() => { trace.busy = false; this.redraw(); });
    }
    ascan(this.side, this, trace.values);
  }
}
