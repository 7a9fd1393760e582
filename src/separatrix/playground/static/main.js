// The page's frame: the tabs, and the controls that act on whichever is showing.

import { byId, html, setValue } from "./dom.js";
import { notify, openFile, replaceData, saveFile, showSource } from "./files.js";
import { pointsTab } from "./points.js";
import { rowsTab } from "./rows.js";
import { checkSolver } from "./server.js";

const TABS = [pointsTab, rowsTab];

let tab;
let offered;

function show(chosen) {
  tab = chosen;
  for (const each of TABS) {
    byId(each.name).hidden = each !== tab;
    Object.assign(byId(`${each.name}-tab`), { ariaSelected: each === tab, tabIndex: each === tab ? 0 : -1 });
  }
  history.replaceState(null, "", tab === rowsTab ? "#table" : location.pathname);
  const cases = Object.entries(tab.presets).map(([name, { title }]) => new Option(title, name));
  byId("preset").replaceChildren(html("option", { value: "", hidden: "" }, "Cases…"), ...cases);
  tab.arrange?.();
  notify(tab);
  offered = null;
  refresh();
}

function refresh() {
  const { state, canUndo, canRedo } = tab.store;
  const preset = tab.presets[state.preset];
  byId("undo").disabled = !canUndo;
  byId("redo").disabled = !canRedo;
  showSource(tab);
  // Once its data are edited the case is no longer shown as chosen, so that it can be loaded again.
  const isIntact =
    preset && !state.unsaved && JSON.stringify(state[tab.name]) === JSON.stringify(preset.data[tab.name]);
  setValue(byId("preset"), isIntact ? state.preset : "");
  if (preset === offered) return;
  offered = preset;
  const tries = (preset?.tries ?? []).map(tab.offer);
  byId(tab.name)
    .querySelector(".tries")
    .replaceChildren(...(tries.length ? [html("b", {}, preset.tries[0].add ? "Add" : "Try"), ...tries] : []));
}

/** `way` is "undo" or "redo". */
function travel(way) {
  tab.store[way]();
  notify(tab);
}

/** A field reports what was typed in it when it loses the focus. */
const finishTyping = () => document.activeElement.matches("input") && document.activeElement.blur();

for (const [i, each] of TABS.entries()) {
  byId(`${each.name}-tab`).addEventListener("click", () => show(each));
  byId(`${each.name}-tab`).addEventListener("keydown", ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    show(TABS[1 - i]);
    byId(`${tab.name}-tab`).focus();
  });
  byId(each.name)
    .querySelector(".clear")
    .addEventListener("click", () => replaceData(each, each.cleared()));
}
byId("preset").addEventListener("change", ({ target: { value } }) =>
  replaceData(tab, { ...tab.presets[value].data, preset: value }),
);
for (const way of ["undo", "redo"]) byId(way).addEventListener("click", () => travel(way));
byId("open").addEventListener("click", () => byId("file").click());
byId("save").addEventListener("click", () => saveFile(tab));
byId("source-close").addEventListener("click", () => notify(tab));
byId("file").addEventListener("change", ({ target }) => {
  if (target.files.length) openFile(tab, target.files[0]);
  target.value = ""; // Or the same file could not be opened twice.
});

addEventListener("statechange", refresh);
addEventListener("submit", (event) => event.preventDefault());
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  finishTyping();
  openFile(tab, event.dataTransfer.files[0]);
});
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, input:not([type=radio], [type=checkbox], [type=range])");
  const way = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key.toLowerCase()];
  if (!way || !(event.ctrlKey || event.metaKey) || isTyping) return;
  event.preventDefault();
  travel(way);
});
addEventListener("beforeunload", (event) => {
  finishTyping();
  if (TABS.some(({ store }) => store.state.unsaved)) event.preventDefault();
});
new ResizeObserver(([{ contentRect }]) =>
  document.body.style.setProperty("--above", `${contentRect.height}px`),
).observe(byId("top"));

show(location.hash === "#table" ? rowsTab : pointsTab);
checkSolver();
