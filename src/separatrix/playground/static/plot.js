// Draws the axes, the points and what the server found. It computes nothing about the model.

import { setAttributes, svg, withMinus } from "./dom.js";
import { spotOf } from "./view.js";

const SHAPES = ["M-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0z", "M0-12 10.5 6.5h-21z"];
const STAR = "M0-20 5.2-7 19-6.2 8.3 2.7 11.7 16.2 0 8.6-11.7 16.2-8.3 2.7-19-6.2-5.2-7z";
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
    // The server's paths are in a square of 10,000 units, which is stretched over the axes.
    const area = (...names) => svg("svg", { class: "area", viewBox: "0 0 10000 10000", preserveAspectRatio: "none" },
      ...names.map((name) => svg("path", { "data-path": name })));
    for (const name of ["axes", "points", "witness", "meeting"]) this[name] = svg("g", { class: name });
    this.cursor = svg("path", { class: "cursor", d: "M-14 0h28M0-14v28" });
    root.append(
      area("negative", "positive", "band"),
      this.axes,
      area("negative_margin", "positive_margin", "boundary"),
      svg("svg", {}, this.witness, this.meeting, this.points, this.cursor),
    );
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
    const crowded = points.length > CROWD;
    if (crowded !== this.#drawn.length > CROWD) this.#drawn = [];
    for (const node of this.#nodes.splice(points.length)) node.remove();
    while (this.#nodes.length < points.length) {
      const node = svg("g", { class: "point" }, svg("circle", { r: 16 }), svg("path"), svg("text", { x: 15, y: -14 }));
      this.#nodes.push(this.points.appendChild(node));
    }
    for (const [i, point] of points.entries()) {
      const node = this.#nodes[i];
      node.classList.toggle("selected", i === selected);
      if (point === this.#drawn[i]) continue;
      const transform = at(this.view.toPixels(spotOf(point))) + (crowded ? " scale(0.68)" : "");
      setAttributes(node, { transform, "data-side": point.side });
      node.children[1].setAttribute("d", SHAPES[point.side]);
    }
    this.#drawn = points;
    this.#number();
    this.points.classList.toggle("numbered", points.length <= MAX_NUMBERED);
    this.points.classList.toggle("crowded", crowded);
  }

  /** Points in one place share a label, such as "2, 4". */
  #number() {
    const rowsAt = new Map();
    const places = this.#nodes.map((node) => node.getAttribute("transform"));
    for (const [i, place] of places.entries()) rowsAt.set(place, [...(rowsAt.get(place) ?? []), i + 1]);
    for (const [i, { lastChild: label }] of this.#nodes.entries()) {
      const rows = rowsAt.get(places[i]);
      const text = rows.slice(0, 3).join(", ") + (rows.length > 3 ? "…" : "");
      if (label.textContent !== text) label.textContent = text;
    }
  }

  drawPaths(paths) {
    for (const path of this.root.querySelectorAll("[data-path]")) path.setAttribute("d", paths?.[path.dataset.path] ?? "");
  }

  /** Rings the support vectors, or marks the witness. If its means meet in this plane, lines show where. */
  drawMarks({ support = [], witness = [] }, meetsHere = false) {
    const [ringed, blamed] = [new Set(support), new Set(witness.map(([row]) => row))];
    for (const [i, node] of this.#nodes.entries()) {
      node.classList.toggle("support", ringed.has(i));
      node.classList.toggle("blamed", blamed.has(i));
    }
    const ends = meetsHere ? witness.map(([row, weight]) => ({ point: this.#drawn[row], weight })) : [];
    const pixels = ({ point }) => this.view.toPixels(spotOf(point));
    // Each class's weights sum to 1, so the sum over both is twice the common mean.
    const meeting = [0, 1].map((axis) => ends.reduce((sum, end) => sum + (end.weight * pixels(end)[axis]) / 2, 0));
    const onPoint = ends.length > 0 && this.rowNear(meeting, 8) !== null; // Then the star must show round it.
    this.witness.replaceChildren(...ends.map((end) => svg("path", { d: `M${meeting}L${pixels(end)}`, "data-side": end.point.side })));
    this.meeting.replaceChildren(...(ends.length ? [svg("path", { d: STAR, transform: `${at(meeting)} scale(${onPoint ? 1.4 : 0.8})` })] : []));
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
