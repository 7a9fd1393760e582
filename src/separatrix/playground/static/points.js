// The first tab: its state, its controls, and what each change must redraw.

import { byId, html, paced, quoted, setValue, tell, withMinus } from "./dom.js";
import { Editor } from "./editor.js";
import { Findings } from "./findings.js";
import { listenToKeys, listenToPointer } from "./gestures.js";
import { Inspector } from "./inspector.js";
import { Plot } from "./plot.js";
import { POINT_PRESETS } from "./presets.js";
import { Store } from "./store.js";
import { View, focusOn, spotOf, valueOf, zoomed } from "./view.js";

const ZOOM = 1.5;

/** A case's view has room for the points that it offers to add. */
function fresh(data) {
  const offered = POINT_PRESETS[data.preset]?.tries?.flatMap(({ add }) => add ?? []) ?? [];
  return { focus: focusOn([...data.points, ...offered]), ...data, edit: null, selected: null };
}

const store = new Store("points", fresh({ ...POINT_PRESETS.margin.data, preset: "margin" }), render);
const plot = new Plot(byId("plot"));
const findings = new Findings(plot);
const editor = new Editor(store, {
  onDrop() {
    inspect(false);
    findings.redraw(request());
    findings.rework(request());
  },
  onRefusal: (message) => tell(byId("points-message"), message),
});
const modelForm = byId("model");
const inspector = new Inspector(editor, keepInSight);
const inspect = paced(() => inspector.show());
let bounds = null;

/** A point without its place in the opened file, which is the page's business. */
const bare = (point) => point && { at: point.at, side: point.side };

function request() {
  const { columns, target, classes, points, model, edit, selected } = store.state;
  return {
    columns,
    target,
    classes,
    model,
    selected,
    points: points.map(bare),
    edit: edit && { row: edit.row, old: bare(edit.old), new: bare(edit.new) },
    view: bounds,
    dragging: editor.dragging,
  };
}

/** Brings the page from the `old` state to the present one. */
function render(old) {
  const [state, frame] = [store.state, byId("frame")];
  const changed = (...keys) => keys.some((key) => state[key] !== old[key]);
  if (!frame.clientWidth) return; // The tab is hidden, and is resized when it shows.
  if (changed("focus", "columns")) {
    plot.drawAxes(new View(state.focus, frame.clientWidth, frame.clientHeight), state.columns);
    bounds = plot.view.range.flat();
  }
  plot.drawPoints(state.points, state.selected);
  if (changed("classes", "columns")) showNames(state);
  if (changed("model")) showModel(state.model);
  inspect(editor.dragging);
  if (changed("points", "model", "focus", "columns")) findings.redraw(request());
  if (changed("points", "model", "columns", "edit") || (changed("selected") && state.model.kind === "bayes")) {
    findings.rework(request());
  }
}

function showNames({ classes, columns }) {
  for (const node of document.querySelectorAll("[data-class]"))
    node.textContent = withMinus(classes[node.dataset.class]);
  for (const node of document.querySelectorAll("[data-column]")) node.textContent = columns[node.dataset.column];
}

// A slider runs through 0.1, 0.2, 0.5, 1, 2, 5, 10 and so on, three steps to a decade.
const dialValue = (step) => String(Number(`${[1, 2, 5][((step % 3) + 3) % 3]}e${Math.floor(step / 3)}`));

function showModel(model) {
  for (const [name, value] of Object.entries(model)) setValue(modelForm.elements[name], value);
  for (const slider of modelForm.querySelectorAll("[data-sets]")) {
    const value = valueOf(model[slider.dataset.sets]);
    if (value > 0) slider.value = Math.round(3 * Math.log10(value));
  }
  const choices = model.kind === "bayes" ? [model.kind] : [model.kind, model.kernel];
  for (const node of modelForm.querySelectorAll("[data-for]")) {
    node.hidden = !node.dataset.for.split(" ").some((choice) => choices.includes(choice));
  }
}

function setModel(changes, gesture) {
  store.change({ model: { ...store.state.model, ...changes }, edit: null }, gesture);
}

function keepInSight() {
  if (editor.point && !plot.view.contains(spotOf(editor.point))) store.adjust({ focus: focusOn(editor.points) });
}

/** A press on the plot first finishes a typed coordinate. It goes no further if that moves the view, or is refused. */
function mayPress() {
  const { view } = plot;
  return inspector.commit() && plot.view === view;
}

function zoom(factor) {
  store.adjust({
    focus: zoomed(store.state.focus, factor, editor.point && factor < 1 ? spotOf(editor.point) : undefined),
  });
}

function offer({ add, label, model }) {
  if (!add) return html("button", { click: () => setModel(model) }, label);
  const click = () => editor.add(add) && keepInSight();
  const mark = html("i", {
    class: `mark side-${add.side}`,
    role: "img",
    "aria-label": add.side ? "Add positive" : "Add negative",
  });
  return html("button", { click, title: "Add this point" }, mark, ` (${add.at.join(", ")})`);
}

modelForm.addEventListener("input", ({ target }) => {
  const { sets } = target.dataset;
  setModel(sets ? { [sets]: dialValue(Number(target.value)) } : { [target.name]: target.value }, target);
});
byId("zoom-in").addEventListener("click", () => zoom(1 / ZOOM));
byId("zoom-out").addEventListener("click", () => zoom(ZOOM));
byId("fit").addEventListener("click", () => store.adjust({ focus: focusOn(editor.points) }));
listenToPointer(plot, editor, mayPress);
listenToKeys(plot, editor);
new ResizeObserver(() => render(bounds ? { ...store.state, focus: null } : {})).observe(byId("frame"));

export const pointsTab = {
  name: "points",
  store,
  presets: POINT_PRESETS,
  offer,
  load: (data) => store.change(fresh(data)),
  cleared: () => ({ points: [], focus: store.state.focus }),
  describe: ({ classes }) => `The positive class is ${quoted(classes[1])}.`,
};
