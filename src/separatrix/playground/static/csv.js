// A tab's data as CSV, together with every column and row of the opened file that the page does not show.
//
// `state.source` is the file as the server read it. Each point or row from it has its `origin` there, and so has each
// column, in `state.origins`. What has no origin was added in the page.

const NO_SOURCE = { names: [], rows: [], columns: [], taken: [] };
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const NUMBER_OR_SIGN = /^[+-]((\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?)?$/i;

/** As `csv_cell` on the server: an apostrophe goes before text that a spreadsheet would run. */
function csvCell(cell) {
  const text = FORMULA.test(cell) && !NUMBER_OR_SIGN.test(cell) ? `'${cell}` : cell;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** The saved columns in order. `shown` counts the page's columns and then its class, and is -1 for any other. */
export function layoutOf(state) {
  const source = state.source ?? NO_SOURCE;
  const names = [...state.columns, state.target];
  const origins = [...state.columns.map((_, j) => state.origins?.[j] ?? null), source.target ?? null];
  const read = source.names
    .map((name, origin) => ({ origin, shown: origins.indexOf(origin), name: names[origins.indexOf(origin)] ?? name }))
    .filter(({ origin, shown }) => shown >= 0 || !source.columns.includes(origin));
  const added = names
    .map((name, shown) => ({ origin: null, shown, name }))
    .filter(({ shown }) => origins[shown] === null);
  const classIsLast = read.at(-1)?.shown === state.columns.length;
  return read.toSpliced(read.length - classIsLast, 0, ...added);
}

/** How many of the file's rows the page keeps without showing them. */
export function rowsAside({ source }) {
  return source ? source.rows.length - source.taken.length : 0;
}

export function csvOf(state) {
  const [source, layout] = [state.source ?? NO_SOURCE, layoutOf(state)];

  /** Yes and no are spelt as their column spells them. Where `values` has nothing, the `old` line stands. */
  const line = (values, old) =>
    layout.map(({ origin, shown }) => {
      const value = values[shown] ?? old?.[origin] ?? (values[shown] === null ? "?" : "");
      return typeof value === "boolean" ? (source.words?.[origin] ?? ["no", "yes"])[Number(value)] : value;
    });
  const lineOf = ({ at, cells, side, origin }) => line([...(at ?? cells), state.classes[side]], source.rows[origin]);

  const items = Map.groupBy(state.points ?? state.rows, ({ origin }) => origin ?? "added");
  const taken = new Set(source.taken);
  const lines = [
    // The page may show a long name cut short.
    layout.map(({ origin, name }) => (name === source.names[origin] ? source.headers[origin] : name)),
    ...source.rows.flatMap((old, i) => (taken.has(i) ? (items.get(i) ?? []).map(lineOf) : [line([], old)])),
    ...(items.get("added") ?? []).map(lineOf),
  ];
  if (state.query) {
    // The only question mark in the query marks the class.
    const old = source.query?.map((cell) => (cell === "?" ? "" : cell));
    lines.push(line([...state.query.map((cell) => cell ?? ""), "?"], old));
  }
  return lines.map((cells) => `${cells.map(csvCell).join(",")}\n`).join("");
}
