// Opening, replacing and saving a tab's data, and the bar that tells of it. The server reads files; the page writes them.

import { csvOf, layoutOf, rowsAside } from "./csv.js";
import { byId, counted, html, quoted, tell } from "./dom.js";
import { ask, limits } from "./server.js";

const ROLES = { across: "Across", up: "Up", target: "Class" };
const REPLACED = "Undo brings back your unsaved edits.";

let notice = {}; // A `message`, whether it `isFault`, and the `menus` of a choice of columns that would not do.
let drawnMenus = null;
let turns = 0;

/** Replaces the bar's message, and drops any file that is still being read. */
export function notify(tab, next = {}) {
  [notice, drawnMenus] = [next, null];
  turns += 1;
  showSource(tab);
}

function ownMenus({ store: { state } }) {
  if (!state.source) return { chosen: {} };
  const axes = state.points ? { across: state.columns[0], up: state.columns[1] } : {};
  return { names: layoutOf(state).map(({ name }) => name), chosen: { ...axes, target: state.target } };
}

export function showSource(tab) {
  const { names, chosen, file } = notice.menus ?? ownMenus(tab);
  if (drawnMenus === JSON.stringify([names, chosen])) return;
  drawnMenus = JSON.stringify([names, chosen]);

  function menu(role) {
    function change({ target: { value } }) {
      // Choosing a column that has another role swaps the two.
      const swapped = Object.entries(chosen).map(([other, its]) => [other, its === value ? chosen[role] : its]);
      openFile(tab, file, { ...Object.fromEntries(swapped), [role]: value });
    }
    const options = names.map((name) => new Option(name, name, false, name === chosen[role]));
    return html("label", {}, ROLES[role], html("select", { name: role, change }, ...options));
  }
  const menus = byId("source-columns");
  const focused = menus.querySelector(":focus")?.name;
  menus.replaceChildren(...Object.keys(chosen).map(menu));
  menus.querySelector(`[name=${focused}]`)?.focus();
  tell(byId("source-message"), notice.message);
  byId("source-close").hidden = !notice.message;
  byId("source").hidden = !notice.message && !names;
  byId("source").classList.toggle("fault", Boolean(notice.isFault));
}

/** Puts other data in the tab, and warns if that displaces edits which no file holds. */
export function replaceData(tab, data, notes = []) {
  const isLoss = tab.store.state.unsaved && !data.unsaved;
  tab.load({ preset: null, source: null, origins: null, unsaved: false, ...data });
  notify(tab, { message: [...notes, ...(isLoss ? [REPLACED] : [])].join(" "), isFault: isLoss });
}

/**
 * Loads a file into the tab; one that will not do changes nothing.
 * With no `file`, the tab's own data are read again, edits included, to take other columns from them.
 */
export async function openFile(tab, file, choices = {}) {
  const [turn, state] = [(turns += 1), tab.store.state];
  const content = file ?? new File([csvOf(state)], state.source.name);
  if (content.size > limits.bytes) {
    const message = `${content.name} is over ${limits.bytes / 2 ** 20} MiB; keep fewer rows or columns.`;
    return notify(tab, { message, isFault: true });
  }
  const parameters = new URLSearchParams({ name: content.name, from_page: !file, ...choices });
  const { message, data, notes, source, names, chosen } = await ask(`${tab.name}/open?${parameters}`, content);
  if (turn !== turns) return;
  if (!file && csvOf(tab.store.state) !== csvOf(state)) return openFile(tab, file, choices);
  if (!data) return notify(tab, { message, isFault: true, menus: names && { names, chosen, file } });

  const items = data[tab.name].map((item, i) => ({ ...item, origin: source.taken[i] }));
  const loaded = { ...data, [tab.name]: items, source, origins: source.columns, unsaved: !file && state.unsaved };
  const keepsMore = rowsAside(loaded) || source.names.length > data.columns.length + 1;
  replaceData(tab, loaded, [
    `Read ${counted(items.length, "row")} of ${content.name}.`,
    tab.describe(data),
    ...notes,
    ...(!file && rowsAside(loaded)
      ? ["Such a row, even one that you added, shows again when you choose columns that it fills."]
      : []),
    ...(keepsMore ? ["Save CSV also keeps the rows and columns that are not shown."] : []),
  ]);
}

export function saveFile(tab) {
  const { state } = tab.store;
  const csv = csvOf(state);
  // Without the byte order mark, Excel misreads anything beyond ASCII.
  const href = URL.createObjectURL(new Blob([/[^\0-\x7f]/.test(csv) ? "\ufeff" : "", csv], { type: "text/csv" }));
  html("a", { href, download: `${tab.name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  tab.store.adjust({ unsaved: false });

  const added = state[tab.name].filter(({ origin }) => origin === undefined).length;
  const unshown = layoutOf(state)
    .filter(({ shown }) => shown < 0)
    .map(({ name }) => quoted(name));
  const columns = unshown.length > 3 ? counted(unshown.length, "other column") : unshown.join(", ");
  if (added && columns)
    notify(tab, { message: `Saved, with ${columns} empty in the ${counted(added, "row")} that you added.` });
}
