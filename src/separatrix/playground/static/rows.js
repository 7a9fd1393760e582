// The second tab: a yes/no table, a query and Naive Bayes.

import { layoutOf, rowsAside } from "./csv.js";
import { byId, html, quoted, setValue, showRendered, tell } from "./dom.js";
import { ROW_PRESETS } from "./presets.js";
import { Channel, limits } from "./server.js";
import { Store } from "./store.js";
import { valueOf } from "./view.js";
import { Working } from "./working.js";

const WORDS = { true: "yes", false: "no", null: "?" };

const store = new Store("rows", { ...ROW_PRESETS.advert.data, preset: "advert" }, render);
const channel = new Channel("question", (answer, _, isNewest) => isNewest && showAnswer(answer));
const [sheet, form] = [byId("sheet"), byId("smoothing")];
const classFields = [...byId("classes").querySelectorAll("input")];
const steps = new Working(byId("rows-working"));
const slider = form.querySelector("[type=range]");

function render(old) {
  const state = store.state;
  const typing = sheet.contains(document.activeElement) && document.activeElement.matches("textarea");
  const reshaped = ["rows", "query", "classes"].some((key) => state[key] !== old[key]);
  if (reshaped || (!typing && (state.columns !== old.columns || state.target !== old.target))) drawSheet(state);
  for (const [side, field] of classFields.entries()) setValue(field, state.classes[side]);
  setValue(form.elements.alpha, state.alpha);
  setValue(form.elements.smooths, state.smooths);
  if (valueOf(state.alpha) >= 0) slider.value = valueOf(state.alpha);
  setBusy(true);
  const { columns, target, classes, rows, query, alpha, smooths } = state;
  channel.send({ columns, target, classes, rows, query, alpha, smooths });
}

/** The answer goes beside the table if the whole table fits there, and otherwise below it. */
function arrange() {
  const main = byId("rows");
  main.classList.remove("stacked");
  main.classList.toggle("stacked", sheet.offsetWidth > sheet.parentNode.clientWidth);
  main.style.setProperty("--stage", `${main.querySelector(".stage").offsetHeight}px`);
}

function setBusy(busy) {
  byId("rows").setAttribute("aria-busy", busy);
  for (const node of byId("rows").querySelectorAll(".result, #veto, .working")) node.classList.toggle("stale", busy);
}

/** A field that wraps a long name. An unseen copy of the name gives it its size. */
function nameField(value, label, rename) {
  const field = html("textarea", { rows: 1, cols: 1, "aria-label": label, maxlength: 200, spellcheck: false }, value);
  const box = html("div", { class: "name", "data-name": value }, field);
  field.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && event.preventDefault());
  field.addEventListener("input", () => {
    setValue(field, field.value.replace(/[\t\n]/g, " "));
    box.dataset.name = field.value;
    rename(field);
    arrange();
  });
  return box;
}

function drawSheet({ target, columns, classes, rows, query }) {
  const focused = sheet.contains(document.activeElement) && document.activeElement.dataset.cell;
  const button = (cell, label, click, text, kind) =>
    html("button", { "data-cell": cell, "aria-label": label, class: kind, click }, text);
  // The second click of a double click would land on the cross that has moved into this one's place.
  const cross = (cell, label, remove) => button(cell, label, ({ detail }) => detail < 2 && remove(), "×", "cross");
  const setRow = (i, changes) => store.change({ rows: rows.with(i, { ...rows[i], ...changes }) });

  const heads = columns.map((column, j) => html("th", { scope: "col" },
    ...(columns.length > 1 ? [cross(`drop-${j}`, `Remove column ${j + 1}`, () => removeColumn(j))] : []),
    nameField(column, `Name of column ${j + 1}`, (field) => store.change({ columns: store.state.columns.with(j, field.value) }, field))));
  const classHead = html("th", { scope: "col", class: "class" }, html("small", {}, "class"),
    nameField(target, "Name of the class column", (field) => store.change({ target: field.value }, field)));
  sheet.tHead.replaceChildren(html("tr", {}, html("td"), ...heads, classHead, html("td")));

  sheet.tBodies[0].replaceChildren(...rows.map(({ cells, side }, i) => html("tr", {},
    html("th", { scope: "row" }, String(i + 1)),
    ...cells.map((cell, j) => html("td", {},
      button(`${i}-${j}`, `Row ${i + 1}, column ${j + 1}: ${WORDS[cell]}`, () => setRow(i, { cells: cells.with(j, !cell) }), WORDS[cell], `is-${cell}`))),
    html("td", { class: "class" },
      button(`${i}-class`, `Row ${i + 1}, class: ${classes[side]}`, () => setRow(i, { side: 1 - side }), classes[side], `side-${side}`)),
    html("td", {}, cross(`${i}-drop`, `Remove row ${i + 1}`, () => store.change({ rows: rows.toSpliced(i, 1) }))))));

  const next = (cell) => ({ true: false, false: null, null: true })[cell];
  sheet.tFoot.replaceChildren(html("tr", {},
    html("th", { scope: "row" }, "Query"),
    ...query.map((cell, j) => html("td", {},
      button(`query-${j}`, `Query, column ${j + 1}: ${WORDS[cell]}`, () => store.change({ query: query.with(j, next(cell)) }), WORDS[cell], `is-${cell}`))),
    html("td", { class: "class" }, "?"), html("td")));

  arrange();
  if (focused) sheet.querySelector(`[data-cell="${focused}"]`)?.focus();
}

function removeColumn(j) {
  const { columns, origins, rows, query } = store.state;
  const narrower = rows.map((row) => ({ ...row, cells: row.cells.toSpliced(j, 1) }));
  store.change({ columns: columns.toSpliced(j, 1), origins: origins?.toSpliced(j, 1), rows: narrower, query: query.toSpliced(j, 1) });
}

function addColumn() {
  const { columns, rows, query } = store.state;
  if (columns.length >= limits.columns) return tell(byId("rows-message"), `The table holds at most ${limits.columns} columns.`);
  let number = columns.length + 1;
  while (layoutOf(store.state).some(({ name }) => name === `x${number}`)) number += 1;
  const wider = rows.map((row) => ({ ...row, cells: [...row.cells, false] }));
  store.change({ columns: [...columns, `x${number}`], rows: wider, query: [...query, null] });
}

function addRow() {
  const { columns, rows } = store.state;
  if (rows.length + rowsAside(store.state) >= limits.rows) return tell(byId("rows-message"), `The table holds at most ${limits.rows} rows.`);
  store.change({ rows: [...rows, { cells: columns.map(() => false), side: 0 }] });
  sheet.querySelector(`[data-cell="${rows.length}-0"]`).focus();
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
  byId("posterior").replaceChildren(...[1, 0].flatMap((side) => {
    if (!posterior) return [];
    const fill = html("div", { class: `side-${side}` });
    fill.style.width = `${100 * posterior[side]}%`;
    return [html("span", {}, `${target} = ${classes[side]}`), html("div", { class: "track" }, fill), html("b", {}, percent(posterior[side]))];
  }));

  for (const node of sheet.querySelectorAll(".vetoing")) node.classList.remove("vetoing");
  for (const { column, side } of vetoes) {
    const cells = [...rows.keys()].filter((i) => rows[i].side === side).map((i) => `${i}-${column}`);
    for (const cell of [...cells, `query-${column}`]) sheet.querySelector(`[data-cell="${cell}"]`).classList.add("vetoing");
  }
  const reasons = vetoes.map(({ column, value, side }) =>
    `${columns[column]} = ${WORDS[value]} never occurs with ${target} = ${classes[side]}.`);
  const oneSided = valueOf(alpha) > 0 ? " Adding to yes alone cannot mend a zero count of no." : "";
  byId("veto-reason").textContent = `${reasons.join(" ")} One zero rules a class out, whatever the other columns say.${oneSided}`;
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
byId("classes").addEventListener("input", ({ target }) => store.change({ classes: classFields.map(({ value }) => value) }, target));
byId("cure").addEventListener("click", () => store.change({ alpha: "1", smooths: "both" }));
byId("add-row").addEventListener("click", addRow);
byId("add-column").addEventListener("click", addColumn);
addEventListener("resize", arrange);
render({});

export const rowsTab = {
  name: "rows",
  store,
  presets: ROW_PRESETS,
  offer: ({ label, set }) => html("button", { click: () => store.change(set) }, label),
  load,
  arrange,
  cleared: () => ({ columns: store.state.columns, rows: [] }),
  describe: ({ target, query }) => `The class to predict is ${quoted(target)}${query ? ", and the last row is the query" : ""}.`,
};
