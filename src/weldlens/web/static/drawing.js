// What is drawn over and beside a scan: rulers, marks and the A-scan.

export const RULER = { left: 46, top: 22 };
const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`);
const FONT = "11px system-ui, sans-serif";

/** Sizes the canvas to its element, clears it, and returns a context that counts in CSS pixels. */
export function blank(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.fillStyle = "#0b0d10";
  pen.fillRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  pen.font = FONT;
  return pen;
}

/** An axis's value at a pixel edge; without an axis, the pixel itself. */
export const along = (axis, edge) => (axis ? axis.start + (edge - 0.5) * axis.step : edge);

export function rulers(pen, viewer) {
  const { clientWidth: width, clientHeight: height } = viewer.canvas, { columns, rows } = viewer.facts.axes;
  pen.fillStyle = colour("panel");
  pen.fillRect(0, 0, width, RULER.top);
  pen.fillRect(0, 0, RULER.left, height);
  pen.fillStyle = colour("quiet");
  [[columns, RULER.left, width], [rows, RULER.top, height]].forEach(([axis, from, to], down) => {
    const [first, last] = [from, to].map((place) => along(axis, viewer.toScan([place, place])[down]));
    const least = ((last - first) * (down ? 55 : 85)) / (to - from), decade = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((k) => k * decade).find((k) => k >= least) / 5;
    for (let count = Math.ceil(first / step); count * step < last; count++) {
      const place = Math.round(from + ((count * step - first) / (last - first)) * (to - from)), length = count % 5 ? 3 : 7;
      if (down) pen.fillRect(RULER.left - length, place, length, 1);
      else pen.fillRect(place, RULER.top - length, 1, length);
      pen.textAlign = down ? "right" : "center";
      if (count % 5 === 0 && place > from + 8) pen.fillText(+(count * step).toPrecision(7), ...(down ? [RULER.left - 9, place + 4] : [place, 12]));
    }
  });
  pen.textAlign = "left";
  pen.fillText([...new Set([rows?.unit ?? "px", columns?.unit ?? "px"])].join("\\"), 3, 13);
}

export function stroke(pen, points, tint, { width = 1.25, dash = [], closed = false } = {}) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  if (closed) pen.closePath();
  Object.assign(pen, { strokeStyle: tint, lineWidth: width });
  pen.setLineDash(dash);
  pen.stroke();
}

export function caption(pen, text, [x, y], tint) {
  pen.textAlign = "left";
  pen.fillStyle = "#0b0d10cc";
  pen.fillRect(x - 3, y - 11, pen.measureText(text).width + 6, 15);
  pen.fillStyle = tint;
  pen.fillText(text, x, y);
}

/** A frame stands clear of a flaw, which an outline on it would hide. */
export const FRAME_PX = 5;

/** A shape has a `box`, a `tint`, and may have `label`, `outline`, `shaded`, `faint`, `chosen` and `rows`. */
export function shape(pen, viewer, one) {
  const [[x0, y0], [x1, y1]] = viewer.corners(one.box, one.shaded ? 0 : FRAME_PX), tint = colour(one.tint);
  if (x1 < 0 || y1 < 0 || x0 > viewer.canvas.clientWidth || y0 > viewer.canvas.clientHeight) return;
  pen.globalAlpha = one.shaded ?? (one.faint && !one.chosen ? 0.55 : 1);
  pen.fillStyle = tint;
  if (one.shaded) pen.fillRect(x0, y0, x1 - x0, y1 - y0);
  else stroke(pen, [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], tint, { closed: true, width: one.chosen ? 2 : 1.25, dash: one.faint ? [4, 3] : [] });
  if (one.chosen) for (const x of [x0, x1]) for (const y of [y0, y1]) pen.fillRect(x - 3, y - 3, 6, 6);
  if (one.label) caption(pen, one.label, [Math.max(x0, RULER.left) + 3, y0 - 7], tint);
  for (const row of one.rows ?? []) stroke(pen, [x0 - 14, x1 + 14].map((x) => [x, viewer.toScreen([0, row])[1]]), colour("accent"));
  pen.globalAlpha = 0.5;
  if (one.outline && one.chosen) stroke(pen, one.outline.map((point) => viewer.toScreen(point)), tint, { closed: true, width: 1 });
  pen.globalAlpha = 1;
}

/** On the scan's own time axis, so that each peak lies beside its echo. */
export function ascan(canvas, viewer, values) {
  const pen = blank(canvas), width = canvas.clientWidth, { zero } = viewer.facts;
  const [low, high] = viewer.window, reach = 1.6 * Math.max(high - zero, zero - low);
  const start = low < zero - 0.2 * (high - zero) ? width / 2 : 8;
  stroke(pen, [[start, 0], [start, canvas.clientHeight]], colour("line"));
  const points = Array.from(values ?? [], (value, row) => [start + ((value - zero) / reach) * (width - start - 6), viewer.toScreen([0, row + 0.5])[1]]);
  stroke(pen, points, colour("accent"), { width: 1 });
  if (viewer.pointer) stroke(pen, [0, width].map((x) => [x, viewer.toScreen(viewer.pointer)[1]]), colour("quiet"), { width: 0.5 });
  caption(pen, "A-scan", [6, 14], colour("quiet"));
}
