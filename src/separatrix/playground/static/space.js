// A second plot, of the points' images under a map with one or two features.

import { byId } from "./dom.js";
import { Plot, SIDE } from "./plot.js";
import { View, focusOn } from "./view.js";

const MAX_TO_SCALE = 24; // More points must fill this low plot, or they would be one blot.

const figure = byId("space");
const plot = new Plot(figure.querySelector("svg"));
let points = [];
let layout = "";

/** The paths of the server's f = w·φ + b. They are straight, and run past the view on every side. */
function straightPaths(line, { range: [[left, right], [bottom, top]] }) {
  const [w1, w2 = 0] = line.slice(0, -1);
  const slope = [(w1 * (right - left)) / SIDE, (w2 * (bottom - top)) / SIDE];
  const [steepness, atCentre] = [Math.hypot(...slope), (w1 * (left + right) + w2 * (bottom + top)) / 2 + line.at(-1)];
  const [x, y] = slope.map((each) => each / steepness);
  const ends = (level) => {
    const offset = Math.min(Math.max((level - atCentre) / steepness, -SIDE), SIDE);
    return [-SIDE, SIDE].map((along) =>
      [SIDE / 2 + offset * x - along * y, SIDE / 2 + offset * y + along * x].map(Math.round),
    );
  };
  const region = (low, high) => `M${ends(low)} ${ends(high).reverse()}`;
  return {
    negative: region(-Infinity, -1),
    negative_band: region(-1, 0),
    positive_band: region(0, 1),
    positive: region(1, Infinity),
    negative_margin: `M${ends(-1)}`,
    boundary: `M${ends(0)}`,
    positive_margin: `M${ends(1)}`,
  };
}

/** Shows the server's picture for the `request`, if it has a feature space. */
export function drawSpace({ space, line }, request) {
  figure.hidden = !space;
  if (!space || !figure.clientWidth) return;
  // A point that has not moved stays the same object, which the plot then leaves alone.
  points = space.images.map((image, i) => {
    const [old, { side }] = [points[i], request.points[i]];
    return old?.side === side && image.every((value, axis) => value === old.image[axis])
      ? old
      : { at: image.map(String), side, image };
  });
  const { width, height } = plot.root.getBoundingClientRect();
  // The axes hold still during a drag, until an image leaves them.
  const wanted = JSON.stringify([space.columns, request.view, width, height]);
  if (wanted !== layout || !space.images.every((image) => plot.view.contains(image))) {
    layout = wanted;
    plot.drawAxes(
      new View(focusOn(points, points.length > MAX_TO_SCALE ? 1 : undefined), width, height),
      space.columns,
    );
  }
  plot.drawPoints(points, null);
  plot.drawPaths(line && straightPaths(line, plot.view));
}

export function markSpace(marks) {
  if (!figure.hidden && plot.view) plot.drawMarks(marks, true);
}
