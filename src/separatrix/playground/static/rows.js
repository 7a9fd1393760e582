// The second tab: a yes/no table, a query and Naive Bayes.

import { layoutOf, rowsAside } from "./csv.js";
import { byId, html, quoted, setValue, showRendered, tell } from "./dom.js";
import { ROW_PRESETS } from "./presets.js";
import { Channel, limits } from "./server.js";
import { WORDS, arrange, cellAt, drawSheet, markVetoes } from "./sheet.js";
import { Store } from "./store.js";
import { valueOf } from "./view.js";
import { Working } from "./working.js";

const store = new Store("rows", { ...ROW_PRESETS.advert.data, preset: "advert" }, render);
const channel = new Channel("question", (answer, _, isNewest) => isNewest && showAnswer(answer));
const form = byId("smoothing");
const classFields = [...byId("classes").querySelectorAll("input")];
const steps = new Working(byId("rows-working"));
const slider = form.querySelector("[type=range]");

function render(old) {
  const state = store.state;
  drawSheet(store, old);
  for (const [side, field] of classFields.entries()) setValue(field, state.classes[side]);
  setValue(form.elements.alpha, state.alpha);
  setValue(form.elements.smooths, state.smooths);
  if (valueOf(state.alpha) >= 0) slider.value = valueOf(state.alpha);
  setBusy(true);
  const { columns, target, classes, rows, query, alpha, smooths } = state;
  channel.send({ columns, target, classes, rows, query, alpha, smooths });
}

function setBusy(busy) {
  byId("rows").setAttribute("aria-busy", busy);
  for (const node of byId("rows").querySelectorAll(".result, #veto, .working")) node.classList.toggle("stale", busy);
}

function addColumn() {
  const { columns, rows, query } = store.state;
  if (columns.length >= limits.columns)
    return tell(byId("rows-message"), `The table holds at most ${limits.columns} columns.`);
  let number = columns.length + 1;
  while (layoutOf(store.state).some(({ name }) => name === `x${number}`)) number += 1;
  const wider = rows.map((row) => ({ ...row, cells: [...row.cells, false] }));
  store.change({ columns: [...columns, `x${number}`], rows: wider, query: [...query, null] });
}

function addRow({ detail: clicks }) {
  const { columns, rows } = store.state;
  if (rows.length + rowsAside(store.state) >= limits.rows)
    return tell(byId("rows-message"), `The table holds at most ${limits.rows} rows.`);
  store.change({ rows: [...rows, { cells: columns.map(() => false), side: 0 }] });
  // A scroll would put a cell under a pointer that is about to add another row.
  cellAt(`${rows.length}-0`).focus({ preventScroll: clicks > 0 });
}

/** Never rounds to 0% or 100%, which here mean a veto. */
function percent(share) {
  if (share === 0 || share === 1) return `${100 * share}%`;
  return share < 0.001 ? "< 0.1%" : share > 0.999 ? "> 99.9%" : `${(100 * share).toFixed(1)}%`;
}

function showAnswer({ message, warning, summary, html: working, posterior, vetoes = [] }) {
  const { target, columns, classes, rows, alpha } = store.state;
  tell(byId("rows-message"), message ?? warning);
  showRendered(byId("prediction"), summary);
  steps.show(working);
  byId("posterior").replaceChildren(
    ...[1, 0].flatMap((side) => {
      if (!posterior) return [];
      const fill = html("div", { class: `side-${side}` });
      fill.style.width = `${100 * posterior[side]}%`;
      return [
        html("span", {}, `${target} = ${classes[side]}`),
        html("div", { class: "track" }, fill),
        html("b", {}, percent(posterior[side])),
      ];
    }),
  );

  markVetoes(vetoes, rows);
  const reasons = vetoes.map(
    ({ column, value, side }) => `${columns[column]} = ${WORDS[value]} never occurs with ${target} = ${classes[side]}.`,
  );
  const oneSided = valueOf(alpha) > 0 ? " Adding to yes alone cannot mend a zero count of no." : "";
  byId("veto-reason").textContent =
    `${reasons.join(" ")} One zero rules a class out, whatever the other columns say.${oneSided}`;
  byId("veto").hidden = !vetoes.length;
  setBusy(false);
}

/** Data with no query of their own keep the present one, in the columns that it names. */
function load(data) {
  const { columns, query } = store.state;
  const asked = data.columns.map((name) => (columns.includes(name) ? query[columns.indexOf(name)] : true));
  store.change({ query: asked, ...data });
}

form.addEventListener("input", ({ target }) => store.change({ [target.name || "alpha"]: target.value }, target));
byId("classes").addEventListener("input", ({ target }) =>
  store.change({ classes: classFields.map(({ value }) => value) }, target),
);
byId("cure").addEventListener("click", () => store.change({ alpha: "1", smooths: "both" }));
byId("add-row").addEventListener("click", addRow);
byId("add-column").addEventListener("click", addColumn);
render({});

export const rowsTab = {
  name: "rows",
  store,
  presets: ROW_PRESETS,
  offer: ({ label, set }) => html("button", { click: () => store.change(set) }, label),
  load,
  arrange,
  cleared: () => ({ columns: store.state.columns, rows: [] }),
  describe: ({ target, query }) =>
    `The class to predict is ${quoted(target)}, unless you choose another.${query ? " The last row is the query." : ""}`,
};
