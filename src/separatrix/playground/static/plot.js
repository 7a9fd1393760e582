// Draws the axes, the points and what the server found. It computes nothing about the model.

import { setAttributes, svg, withMinus } from "./dom.js";
import { spotOf } from "./view.js";

const SHAPES = [
  (size) => `m${-9 * size} 0a1 1 0 0 0 ${18 * size} 0a1 1 0 0 0 ${-18 * size} 0z`,
  (size) => `m0 ${-12 * size}l${10.5 * size} ${18.5 * size}h${-21 * size}z`,
];
const STAR = "M0-20 5.2-7 19-6.2 8.3 2.7 11.7 16.2 0 8.6-11.7 16.2-8.3 2.7-19-6.2-5.2-7z";
export const SIDE = 10000; // Paths are in a square of this size, which is stretched over the axes.
const MAX_NUMBERED = 24;
const CROWD = 80;
const TIGHT_PIXELS = 30;
const AXIS_NAME_LETTER_PIXELS = 10;

const at = ([x, y]) => `translate(${x.toFixed(1)} ${y.toFixed(1)})`;

function tickLabel(value) {
  const [plain, short] = [String(value), value.toExponential().replace("+", "")];
  return withMinus(plain.length > 6 && short.length < plain.length ? short : plain);
}

export class Plot {
  #marks = []; // For each point, its node and what that now shows.

  constructor(root) {
    this.root = root;
    const area = (kind, ...names) =>
      svg(
        "svg",
        { class: kind, viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: "none" },
        ...names.map((name) => svg("path", { "data-path": name })),
      );
    for (const name of ["axes", "points", "witness", "meeting"]) this[name] = svg("g", { class: name });
    this.cursor = svg("path", { class: "cursor", d: "M-14 0h28M0-14v28" });
    root.append(
      area("regions", "negative", "negative_band", "positive_band", "positive"),
      this.axes,
      area("lines", "negative_margin", "positive_margin", "boundary"),
      svg("svg", {}, this.witness, this.meeting, this.points, this.cursor),
    );
  }

  drawAxes(view, columns) {
    this.view = view;
    const [[left, top], [width, height]] = [view.corner, view.size];
    for (const area of this.root.querySelectorAll("svg")) setAttributes(area, { x: left, y: top, width, height });
    const parts = [];
    for (const [axis, length] of view.size.entries()) {
      for (const value of view.ticks(axis)) {
        const offset = Math.round(view.toPixels([value, value])[axis] - 0.5) + 0.5;
        const d = axis ? `M0 ${offset}h${width}` : `M${offset} 0v${height}`;
        const where = axis ? { x: -7, y: offset + 5, class: "up" } : { x: offset, y: height + 20 };
        parts.push(svg("path", { d, class: value ? "grid" : "grid zero" }), svg("text", where, tickLabel(value)));
      }
      const room = Math.floor(length / AXIS_NAME_LETTER_PIXELS);
      const name = columns[axis].length > room ? `${columns[axis].slice(0, room - 1)}…` : columns[axis];
      const transform = axis ? `${at([14 - left, height / 2])} rotate(-90)` : at([width / 2, height + 42]);
      parts.push(svg("text", { transform, class: "name" }, name));
    }
    setAttributes(this.axes, { transform: at(view.corner) });
    this.axes.replaceChildren(...parts, svg("rect", { width, height }));
  }

  /** Touches only the points that changed, so that a step of a drag costs little however many there are. */
  drawPoints(points, selected) {
    const elbowRoom = Math.sqrt((this.view.size[0] * this.view.size[1]) / points.length);
    const size = points.length > CROWD ? (elbowRoom < TIGHT_PIXELS ? 0.45 : 0.68) : 1;
    for (const { node } of this.#marks.splice(points.length)) node.remove();
    while (this.#marks.length < points.length) {
      this.#marks.push({
        node: this.points.appendChild(svg("g", { class: "point" }, svg("circle"), svg("path"), svg("text"))),
      });
    }
    this.#flag("selected", [selected]);
    for (const [i, mark] of this.#marks.entries()) {
      if (mark.point !== points[i] || mark.size !== size || mark.view !== this.view) this.#place(mark, points[i], size);
    }
    this.#number();
    this.points.classList.toggle("numbered", points.length <= MAX_NUMBERED);
    this.points.classList.toggle("crowded", size < 1);
  }

  /** By coordinates, since a transform on each of hundreds of points slows every frame. */
  #place(mark, point, size) {
    const pixels = this.view.toPixels(spotOf(point));
    const [x, y] = pixels.map((value) => Number(value.toFixed(1)));
    const [ring, shape, label] = mark.node.children;
    Object.assign(mark, { point, size, view: this.view, pixels, place: `${x} ${y}` });
    mark.node.dataset.side = point.side;
    setAttributes(ring, { cx: x, cy: y, r: 16 * size });
    setAttributes(shape, { d: `M${mark.place}${SHAPES[point.side](size)}` });
    setAttributes(label, { x: x + 15 * size, y: y - 14 * size });
  }

  /** Points in one place share a label, such as "2, 4". */
  #number() {
    const rowsAt = Map.groupBy(
      this.#marks.map((_, i) => i + 1),
      (row) => this.#marks[row - 1].place,
    );
    for (const mark of this.#marks) {
      const rows = rowsAt.get(mark.place);
      const text = rows.length === 1 ? rows[0] : rows.slice(0, 3).join(", ") + (rows.length > 3 ? "…" : "");
      if (mark.text !== text) mark.node.lastChild.textContent = mark.text = text;
    }
  }

  /** Gives the class `name` to these rows alone. */
  #flag(name, rows) {
    const flagged = new Set(rows);
    this.#marks.forEach((mark, i) => {
      if (Boolean(mark[name]) !== flagged.has(i)) mark[name] = mark.node.classList.toggle(name);
    });
  }

  drawPaths(paths) {
    for (const path of this.root.querySelectorAll("[data-path]"))
      path.setAttribute("d", paths?.[path.dataset.path] ?? "");
  }

  /** Rings the support vectors, or marks the witness. If its means meet in this plane, lines show where. */
  drawMarks({ support = [], witness = [] }, meetsHere = false) {
    this.#flag("support", support);
    this.#flag(
      "blamed",
      witness.map(([row]) => row),
    );
    const ends = meetsHere ? witness.map(([row, weight]) => ({ ...this.#marks[row], weight })) : [];
    // Each class's weights sum to 1, so the sum over both is twice the common mean.
    const meeting = [0, 1].map((axis) => ends.reduce((sum, end) => sum + (end.weight * end.pixels[axis]) / 2, 0));
    const onPoint = ends.length > 0 && this.rowNear(meeting, 8) !== null; // Then the star must show round it.
    this.witness.replaceChildren(
      ...ends.map((end) => svg("path", { d: `M${meeting}L${end.pixels}`, "data-side": end.point.side })),
    );
    this.meeting.replaceChildren(
      ...(ends.length ? [svg("path", { d: STAR, transform: `${at(meeting)} scale(${onPoint ? 1.4 : 0.8})` })] : []),
    );
  }

  drawCursor(spot) {
    this.cursor.setAttribute("transform", at(this.view.toPixels(spot)));
  }

  pixelsOf(event) {
    const box = this.root.getBoundingClientRect();
    return [event.clientX - box.left - this.view.corner[0], event.clientY - box.top - this.view.corner[1]];
  }

  /** The row of the point nearest to `pixels`, if it is within `reach`; the topmost of several. */
  rowNear(pixels, reach) {
    const distances = this.#marks.map(({ pixels: [x, y] }) => Math.hypot(x - pixels[0], y - pixels[1]));
    const least = Math.min(...distances);
    return least <= reach ? distances.lastIndexOf(least) : null;
  }
}
