// The worked cases. They hold data only; every answer is computed. Each of `tries` is a next step to offer.

export const MODEL = {
  kind: "hard", C: "1", kernel: "linear", degree: "2", gamma: "1", coef0: "1", features: "x1, x1*x2", variance: "per_class",
};

const point = (side, x, y) => ({ at: [String(x), String(y)], side });

function points(negative, positive, model = {}) {
  return {
    columns: ["x1", "x2"],
    target: "y",
    classes: ["-1", "+1"],
    points: [negative, positive].flatMap((spots, side) => spots.map((spot) => point(side, ...spot))),
    model: { ...MODEL, ...model },
  };
}

/** Spots spread evenly over a ring, each a golden angle from the last. */
function ring(count, inner, outer, [x, y] = [0, 0]) {
  return Array.from({ length: count }, (_, i) => {
    const radius = Math.sqrt(inner ** 2 + ((outer ** 2 - inner ** 2) * (i + 0.5)) / count);
    const angle = i * Math.PI * (3 - Math.sqrt(5));
    return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)].map((value) => Number(value.toFixed(1)));
  });
}

const SQUARED = { label: "Kernel (1 + x·z)²", model: { kernel: "poly", degree: "2", gamma: "1", coef0: "1" } };

export const POINT_PRESETS = {
  margin: {
    title: "A hard margin",
    data: points([[0, 0], [1, 0], [1, 1]], [[2, 0], [2, 1], [3, 1]]),
    tries: [{ add: point(0, 0, 2) }, { add: point(1, 4, 0) }, { add: point(1, 1, 3) }, { add: point(1, "1/2", 0) }],
  },
  xor: {
    title: "XOR",
    data: points([[1, -1], [-1, 1]], [[1, 1], [-1, -1]]),
    tries: [{ label: "Feature map x1, x1*x2", model: { kernel: "map", features: "x1, x1*x2" } }, SQUARED],
  },
  xor01: {
    title: "XOR coded 0/1",
    data: points([[1, 0], [0, 1]], [[1, 1], [0, 0]], { kernel: "map" }),
    tries: [{ label: "Feature map x1, x2, x1*x2", model: { kernel: "map", features: "x1, x2, x1*x2" } }, SQUARED],
  },
  manning: { title: "Manning et al., chapter 15", data: points([[1, 1], [2, 0]], [[2, 3]]) },
  li: { title: "Li Hang, example 7.1", data: points([[1, 1]], [[3, 3], [4, 3]]) },
  clouds: {
    title: "Overlapping clouds",
    data: points(ring(20, 0, 2, [-1.2, -0.6]), ring(20, 0, 2.4, [1.4, 0.7]), { kind: "soft" }),
    tries: [
      { label: "C = 0.02", model: { kind: "soft", C: "0.02" } },
      { label: "C = 100", model: { kind: "soft", C: "100" } },
      { label: "Naive Bayes", model: { kind: "bayes" } },
    ],
  },
  rings: {
    title: "A ring round a disc",
    data: points(ring(12, 0, 1.2), ring(21, 2.3, 3), { kernel: "rbf", gamma: "0.5" }),
    tries: [{ label: "Feature map x1^2 + x2^2", model: { kernel: "map", features: "x1^2 + x2^2" } }, SQUARED],
  },
};

const bits = (text) => [...text].map((bit) => bit === "1");

/** Each line is the class, a space, and the cells. */
function rows(target, columns, lines, query, alpha) {
  const parsed = lines.map((line) => ({ side: Number(line[0]), cells: bits(line.slice(2)) }));
  return { target, columns, classes: ["no", "yes"], rows: parsed, query: bits(query), alpha, smooths: "both" };
}

export const ROW_PRESETS = {
  advert: {
    title: "Will the visitor click?",
    data: rows(
      "clicked",
      ["looking", "likes_red", "free"],
      ["1 111", "0 010", "0 011", "1 000", "0 011", "0 011", "1 111", "1 101", "0 000"],
      "101",
      "0",
    ),
    tries: [
      { label: "No smoothing", set: { alpha: "0", smooths: "both" } },
      { label: "Add 1 to yes only", set: { alpha: "1", smooths: "yes" } },
      { label: "Laplace", set: { alpha: "1", smooths: "both" } },
    ],
  },
  manning: {
    title: "Manning et al., chapter 13",
    data: rows(
      "China",
      ["Chinese", "Beijing", "Shanghai", "Macao", "Tokyo", "Japan"],
      ["1 110000", "1 101000", "1 100100", "0 100011"],
      "100011",
      "1",
    ),
  },
};
