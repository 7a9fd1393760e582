// CSV in and out. The server reads and writes the text, as the command line would.

import { byId, counted, html } from "./dom.js";
import { ask, limits } from "./server.js";

const ROLES = { across: "Across", up: "Up", target: "Class" };

let opened = 0;

export function closeNotice() {
  opened += 1;
  byId("source").hidden = true;
}

function notify(message, isFault, pickers = []) {
  byId("source").hidden = false;
  byId("source").classList.toggle("fault", isFault);
  byId("source-message").textContent = message;
  byId("source-columns").replaceChildren(...pickers);
}

/** Loads the file into the tab, and offers its other columns. A file that will not do changes nothing. */
export async function openFile(tab, file, choices = {}) {
  const turn = (opened += 1);
  if (file.size > limits.bytes) return notify(`${file.name} is over ${limits.bytes / 2 ** 20} MiB; keep fewer rows or columns.`, true);
  const query = new URLSearchParams({ name: file.name, ...choices });
  const { message, data, notes, names, chosen = {} } = await ask(`${tab.name}/open?${query}`, file);
  if (turn !== opened) return;
  if (data) tab.load(data);

  function choose(role, name) {
    // Choosing a column that has another role swaps the two.
    const swapped = Object.entries(chosen).map(([other, its]) => [other, its === name ? chosen[role] : its]);
    openFile(tab, file, { ...Object.fromEntries(swapped), [role]: name });
  }
  const pickers = Object.keys(chosen).map((role) => {
    const options = names.map((name) => new Option(name, name, false, name === chosen[role]));
    return html("label", {}, ROLES[role], html("select", { name: role, change: (event) => choose(role, event.target.value) }, ...options));
  });
  notify(message ?? [`Read ${counted(data[tab.name].length, "row")} of ${file.name}.`, ...notes].join(" "), !data, pickers);
}

export async function saveFile(tab) {
  const { csv, message } = await ask(`${tab.name}/save`, JSON.stringify(tab.store.state));
  if (message) return notify(message, true);
  // Without the byte order mark, Excel misreads anything beyond ASCII.
  const href = URL.createObjectURL(new Blob([/[^\0-\x7f]/.test(csv) ? "\ufeff" : "", csv], { type: "text/csv" }));
  html("a", { href, download: `${tab.name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
