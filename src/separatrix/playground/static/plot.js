// Draws the axes, the points and what the server found. It computes nothing about the model.

import { setAttributes, svg, withMinus } from "./dom.js";
import { spotOf } from "./view.js";

const SHAPES = ["M-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0z", "M0-12 10.5 6.5h-21z"];
const STAR = "M0-13 3.4-4.4 12.4-4 5.4 1.8 7.6 10.5 0 5.6-7.6 10.5-5.4 1.8-12.4-4-3.4-4.4z";
const MAX_NUMBERED = 24;
const CROWD = 80;
const AXIS_NAME_LETTER_PIXELS = 10;

const at = ([x, y]) => `translate(${x.toFixed(1)} ${y.toFixed(1)})`;

function tickLabel(value) {
  const [plain, short] = [String(value), value.toExponential().replace("+", "")];
  return withMinus(plain.length > 6 && short.length < plain.length ? short : plain);
}

export class Plot {
  #drawn = [];
  #nodes = [];

  constructor(root) {
    this.root = root;
    for (const name of ["axes", "points", "witness", "meeting", "cursor"]) this[name] = root.querySelector(`.${name}`);
  }

  drawAxes(view, columns) {
    this.view = view;
    this.#drawn = [];
    const [[left, top], [width, height]] = [view.corner, view.size];
    for (const area of this.root.querySelectorAll("svg")) setAttributes(area, { x: left, y: top, width, height });
    const parts = [];
    for (const [axis, length] of view.size.entries()) {
      for (const value of view.ticks(axis)) {
        const offset = view.toPixels([value, value])[axis];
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

  /** Touches only the points that changed, so that a step of a drag costs the same however many there are. */
  drawPoints(points, selected) {
    for (const node of this.#nodes.splice(points.length)) node.remove();
    while (this.#nodes.length < points.length) {
      const number = svg("text", { x: 15, y: -14 }, String(this.#nodes.length + 1));
      const node = svg("g", { class: "point" }, svg("circle", { r: 16 }), svg("path"), number);
      this.#nodes.push(this.points.appendChild(node));
    }
    for (const [i, point] of points.entries()) {
      const node = this.#nodes[i];
      node.classList.toggle("selected", i === selected);
      if (point === this.#drawn[i]) continue;
      setAttributes(node, { transform: at(this.view.toPixels(spotOf(point))), "data-side": point.side });
      node.children[1].setAttribute("d", SHAPES[point.side]);
    }
    this.#drawn = points;
    this.points.classList.toggle("numbered", points.length <= MAX_NUMBERED);
    this.points.classList.toggle("crowded", points.length > CROWD);
  }

  drawPaths(paths) {
    for (const path of this.root.querySelectorAll("[data-path]")) path.setAttribute("d", paths?.[path.dataset.path] ?? "");
  }

  /** Rings the support vectors, or marks the witness and joins its points to where the two classes' means meet. */
  drawMarks({ support = [], witness }, points) {
    const [ringed, blamed] = [new Set(support), new Set(witness?.rows)];
    for (const [i, node] of this.#nodes.entries()) {
      node.classList.toggle("support", ringed.has(i));
      node.classList.toggle("blamed", blamed.has(i));
    }
    const meeting = witness?.meeting && this.view.toPixels(witness.meeting);
    const spoke = (row) =>
      svg("path", { d: `M${meeting}L${this.view.toPixels(spotOf(points[row]))}`, "data-side": points[row].side });
    this.witness.replaceChildren(...(meeting ? witness.rows.map(spoke) : []));
    this.meeting.replaceChildren(...(meeting ? [svg("path", { d: STAR, transform: at(meeting) })] : []));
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
    const distances = this.#drawn.map((point) => Math.hypot(...this.view.toPixels(spotOf(point)).map((v, axis) => v - pixels[axis])));
    const least = Math.min(...distances);
    return least <= reach ? distances.lastIndexOf(least) : null;
  }
}
