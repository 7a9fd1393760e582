// The page's frame: the tabs, and the controls that act on whichever is showing.

import { byId, html, setValue } from "./dom.js";
import { closeNotice, openFile, saveFile } from "./files.js";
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
  closeNotice();
  offered = null;
  refresh();
}

function refresh() {
  const { state, canUndo } = tab.store;
  const preset = tab.presets[state.preset];
  byId("undo").disabled = !canUndo;
  // Once its data are edited the case is no longer shown as chosen, so that it can be loaded again.
  const isIntact = preset && JSON.stringify(state[tab.name]) === JSON.stringify(preset.data[tab.name]);
  setValue(byId("preset"), isIntact ? state.preset : "");
  if (preset === offered) return;
  offered = preset;
  const tries = (preset?.tries ?? []).map(tab.offer);
  byId(tab.name).querySelector(".tries").replaceChildren(...(tries.length ? [html("b", {}, preset.tries[0].add ? "Try adding" : "Try"), ...tries] : []));
}

for (const [i, each] of TABS.entries()) {
  byId(`${each.name}-tab`).addEventListener("click", () => show(each));
  byId(`${each.name}-tab`).addEventListener("keydown", ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    show(TABS[1 - i]);
    byId(`${tab.name}-tab`).focus();
  });
}
byId("preset").addEventListener("change", ({ target: { value } }) => {
  closeNotice();
  tab.load(tab.presets[value].data, value);
});
byId("undo").addEventListener("click", () => tab.store.undo());
byId("open").addEventListener("click", () => byId("file").click());
byId("save").addEventListener("click", () => saveFile(tab));
byId("source-close").addEventListener("click", closeNotice);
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
  openFile(tab, event.dataTransfer.files[0]);
});
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=radio], [type=checkbox], [type=range])");
  if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || event.shiftKey || isTyping) return;
  event.preventDefault();
  tab.store.undo();
});

show(location.hash === "#table" ? rowsTab : pointsTab);
checkSolver();
