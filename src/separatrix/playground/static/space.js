// A second plot, of the points' images under a map with one or two features.

import { byId } from "./dom.js";
import { Plot } from "./plot.js";
import { Channel } from "./server.js";
import { View, focusOn, spotOf } from "./view.js";

const figure = byId("space");
const plot = new Plot(figure.querySelector("svg"));
const channel = new Channel("picture", (answer, request) => request.view === bounds && plot.drawPaths(answer.paths));
let bounds = null;
let layout = "";

/** `space` is what the server found for the `request`, if anything. */
export function drawSpace(space, request) {
  figure.hidden = !space;
  if (!space || !figure.clientWidth) return channel.cancel();
  const points = space.images.map((image, i) => ({ at: image.map(String), side: request.points[i].side }));
  const { width, height } = plot.root.getBoundingClientRect();
  // The axes hold still during a drag, until an image leaves them.
  const wanted = JSON.stringify([space.columns, request.view, width, height]);
  if (wanted !== layout || !points.every((point) => plot.view.contains(spotOf(point)))) {
    layout = wanted;
    plot.drawAxes(new View(focusOn(points), width, height), space.columns);
    plot.drawPaths(null);
    bounds = plot.view.range.flat();
  }
  plot.drawPoints(points, null);
  channel.send({ points, model: { ...request.model, kernel: "linear" }, view: bounds });
}

export function markSpace(marks) {
  if (!figure.hidden && plot.view) plot.drawMarks(marks, true);
}
