// The geometry of the plot: which part of the plane it shows, and where that lies in pixels.

const PADDING = { left: 68, right: 12, top: 12, bottom: 48 };
const PIXELS_PER_TICK = 48;
// Past this ratio of the columns' ranges, one unit for both axes would flatten the points into a line.
const MAX_SQUEEZE = 8;

// The same numbers as the server's `as_fraction` takes.
const NUMBER = /^[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e(?<power>[+-]?\d+))?|\d+\/0*[1-9]\d*)$/i;
const MAX_DIGITS = 60;

/** The value of a number as typed, such as "0.5" or "1/3"; NaN if it is none. */
export function valueOf(text) {
  const plain = text.trim().replaceAll("−", "-");
  const match = NUMBER.exec(plain);
  if (!match || Math.max(plain.length, Math.abs(match.groups.power ?? 0)) > MAX_DIGITS) return NaN;
  const [top, bottom = 1] = plain.split("/");
  return top / bottom;
}

export const spotOf = (point) => point.at.map(valueOf);

/** A focus is the part of the plane that must be in sight: a centre, and a reach along each axis. */
export function focusOn(points, maxSqueeze = MAX_SQUEEZE) {
  if (!points.length) return { centre: [0, 0], reach: [4, 4], square: true };
  const spots = points.map(spotOf);
  const ends = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...spots.map((spot) => spot[axis]))));
  const centre = ends.map(([low, high]) => (low + high) / 2);
  const halves = ends.map(([low, high]) => (high - low) / 2);
  const widest = Math.max(...halves) || 1;
  const square = halves.every((half) => half === 0 || half * maxSqueeze >= widest);
  const room = points.length > 8 ? 0.2 : 0.6;
  const reach = halves.map((half, axis) => half + room * (square ? widest : half) + Math.abs(centre[axis]) * 1e-9);
  return { centre, reach, square };
}

export function zoomed(focus, factor, centre = focus.centre) {
  const reach = focus.reach.map((each) => each * factor);
  const resolvable = reach.every((each, axis) => each > Math.abs(centre[axis]) * 1e-10 + 1e-50 && each < 1e50);
  return resolvable ? { ...focus, centre, reach } : focus;
}

/** The least of 1, 2, 5, 10, ... that reaches `size`. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return [1, 2, 5, 10].find((digit) => digit * power >= size) * power;
}

const tidy = (value) => Number(value.toPrecision(14));

export class View {
  constructor(focus, width, height) {
    this.corner = [PADDING.left, PADDING.top];
    this.size = [width - PADDING.left - PADDING.right, height - PADDING.top - PADDING.bottom];
    const units = focus.reach.map((reach, axis) => (2 * reach) / this.size[axis]);
    this.unit = focus.square ? units.map(() => Math.max(...units)) : units; // The size of a pixel.
    this.range = focus.centre.map((centre, axis) =>
      [-1, 1].map((way) => centre + (way * this.unit[axis] * this.size[axis]) / 2),
    );
    this.tick = this.unit.map((unit) => roundStep(unit * PIXELS_PER_TICK));
  }

  /** Pixels count from the top left corner inside the axes. */
  toPixels([x, y]) {
    return [(x - this.range[0][0]) / this.unit[0], (this.range[1][1] - y) / this.unit[1]];
  }

  fromPixels([across, down]) {
    return [this.range[0][0] + across * this.unit[0], this.range[1][1] - down * this.unit[1]];
  }

  contains(spot) {
    return spot.every((value, axis) => this.range[axis][0] <= value && value <= this.range[axis][1]);
  }

  /** Snapping goes by halves of the grid, which keeps the fractions short. Otherwise a step is about a pixel. */
  step(axis, snap) {
    return snap ? this.tick[axis] / 2 : roundStep(this.unit[axis] / 2);
  }

  /** The nearest place in sight where a point may lie, as text. */
  place(spot, snap) {
    return spot.map((value, axis) => {
      const [step, [low, high]] = [this.step(axis, snap), this.range[axis]];
      const count = Math.min(Math.max(Math.round(value / step), Math.ceil(low / step)), Math.floor(high / step));
      return String(tidy(count * step));
    });
  }

  ticks(axis) {
    const [step, [low, high]] = [this.tick[axis], this.range[axis]];
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => tidy((first + i) * step));
  }
}
