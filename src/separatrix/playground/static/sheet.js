// Draws the yes/no table, whose cells and names edit the state in `store`.

import { byId, html, setValue } from "./dom.js";

export const WORDS = { true: "yes", false: "no", null: "?" };
const NEXT_IN_QUERY = { true: false, false: null, null: true };

const sheet = byId("sheet");

export const cellAt = (place) => sheet.querySelector(`[data-cell="${place}"]`);

/** The answer goes beside the table if the whole table fits there, and otherwise below it. */
export function arrange() {
  const main = byId("rows");
  main.classList.remove("stacked");
  main.classList.toggle("stacked", sheet.offsetWidth > sheet.parentNode.clientWidth);
  main.style.setProperty("--stage", `${main.querySelector(".stage").offsetHeight}px`);
}

function button(place, label, click, text, kind) {
  return html("button", { "data-cell": place, "aria-label": label, class: kind, click }, text);
}

function answerCell(place, label, value, click) {
  return html("td", {}, button(place, `${label}: ${WORDS[value]}`, click, WORDS[value], `is-${value}`));
}

/** It ignores the second click of a double click, which lands on the cross that has moved into the first one's place. */
function cross(place, label, remove) {
  return button(place, label, ({ detail: clicks }) => clicks < 2 && remove(), "×", "cross");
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

function withoutColumn({ columns, origins, rows, query }, j) {
  return {
    columns: columns.toSpliced(j, 1),
    origins: origins?.toSpliced(j, 1),
    rows: rows.map((row) => ({ ...row, cells: row.cells.toSpliced(j, 1) })),
    query: query.toSpliced(j, 1),
  };
}

function headRow(store) {
  const { columns, target } = store.state;
  const heads = columns.map((column, j) => {
    const remove = cross(`drop-${j}`, `Remove column ${j + 1}`, () => store.change(withoutColumn(store.state, j)));
    const rename = (field) => store.change({ columns: store.state.columns.with(j, field.value) }, field);
    const name = nameField(column, `Name of column ${j + 1}`, rename);
    return html("th", { scope: "col" }, columns.length > 1 ? remove : "", name);
  });
  const name = nameField(target, "Name of the class column", (field) => store.change({ target: field.value }, field));
  const classHead = html("th", { scope: "col", class: "class" }, html("small", {}, "class"), name);
  return html("tr", {}, html("td"), ...heads, classHead, html("td"));
}

function dataRow(store, i) {
  const { rows, classes } = store.state;
  const { cells, side } = rows[i];
  const change = (changes) => store.change({ rows: rows.with(i, { ...rows[i], ...changes }) });
  const answers = cells.map((cell, j) =>
    answerCell(`${i}-${j}`, `Row ${i + 1}, column ${j + 1}`, cell, () => change({ cells: cells.with(j, !cell) })),
  );
  const flip = () => change({ side: 1 - side });
  const label = button(`${i}-class`, `Row ${i + 1}, class: ${classes[side]}`, flip, classes[side], `side-${side}`);
  const remove = cross(`${i}-drop`, `Remove row ${i + 1}`, () => store.change({ rows: rows.toSpliced(i, 1) }));
  const number = html("th", { scope: "row" }, String(i + 1));
  return html("tr", {}, number, ...answers, html("td", { class: "class" }, label), html("td", {}, remove));
}

function queryRow(store) {
  const { query } = store.state;
  const answers = query.map((cell, j) => {
    const click = () => store.change({ query: query.with(j, NEXT_IN_QUERY[cell]) });
    return answerCell(`query-${j}`, `Query, column ${j + 1}`, cell, click);
  });
  const title = html("th", { scope: "row" }, "Query");
  return html("tr", {}, title, ...answers, html("td", { class: "class" }, "?"), html("td"));
}

/** Brings the table from the `old` state to the present one. A name that is being typed already shows. */
export function drawSheet(store, old) {
  const changed = (...keys) => keys.some((key) => store.state[key] !== old[key]);
  const focused = sheet.contains(document.activeElement) ? document.activeElement : null;
  const isRenamed = changed("columns", "target") && !focused?.matches("textarea");
  if (!isRenamed && !changed("rows", "query", "classes")) return;
  sheet.tHead.replaceChildren(headRow(store));
  sheet.tBodies[0].replaceChildren(...store.state.rows.map((_, i) => dataRow(store, i)));
  sheet.tFoot.replaceChildren(queryRow(store));
  arrange();
  cellAt(focused?.dataset.cell)?.focus({ preventScroll: true });
}

/** Outlines the cells behind each zero count. */
export function markVetoes(vetoes, rows) {
  for (const node of sheet.querySelectorAll(".vetoing")) node.classList.remove("vetoing");
  for (const { column, side } of vetoes) {
    const own = [...rows.keys()].filter((i) => rows[i].side === side);
    for (const row of [...own, "query"]) cellAt(`${row}-${column}`).classList.add("vetoing");
  }
}

addEventListener("resize", arrange);
