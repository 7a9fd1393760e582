// Turns the mouse, touch and keys on the plot into edits.

import { byId, withMinus } from "./dom.js";
import { spotOf, valueOf } from "./view.js";

const REACH = { mouse: 14, pen: 16, touch: 24 }; // Pixels within which a press takes hold of a point.
const SLOP = 4; // A press that moves less is a click, and must not snap the point elsewhere.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const tool = () => document.querySelector("#tools :checked").value;
const snaps = () => byId("snap").checked;

export function listenToPointer(plot, editor) {
  let held = null;
  const placeAt = (pixels) => plot.view.place(plot.view.fromPixels(pixels), snaps());

  plot.root.addEventListener("pointerdown", (event) => {
    const pixels = plot.pixelsOf(event);
    if (held || event.button === 1 || !plot.view.contains(plot.view.fromPixels(pixels))) return;
    const row = plot.rowNear(pixels, REACH[event.pointerType] ?? REACH.mouse);
    if (tool() === "erase" || event.button === 2) {
      if (row !== null) editor.remove(row);
      return;
    }
    const gesture = editor.begin(row);
    if (row === null && !editor.add({ at: placeAt(pixels), side: Number(tool()) ^ event.shiftKey }, gesture)) return;
    held = { gesture, pointer: event.pointerId, from: pixels, moving: false };
    plot.root.setPointerCapture(event.pointerId);
  });

  plot.root.addEventListener("pointermove", (event) => {
    const pixels = plot.pixelsOf(event);
    if (held?.pointer !== event.pointerId) {
      plot.root.classList.toggle("over-point", plot.rowNear(pixels, REACH.mouse) !== null);
      return;
    }
    held.moving ||= Math.hypot(pixels[0] - held.from[0], pixels[1] - held.from[1]) > SLOP;
    if (!held.moving) return;
    editor.dragging = true;
    editor.alter({ at: placeAt(pixels) }, held.gesture);
  });

  for (const ending of ["pointerup", "pointercancel"]) {
    plot.root.addEventListener(ending, (event) => {
      if (held?.pointer !== event.pointerId) return;
      held = null;
      editor.drop();
    });
  }
  plot.root.addEventListener("contextmenu", (event) => event.preventDefault());
}

export function listenToKeys(plot, editor) {
  let cursor = [0, 0];
  let gesture = null;

  function pick(row) {
    gesture = editor.begin(row);
  }

  function step([across, up], factor) {
    const wanted = [across, up].map((way, axis) => cursor[axis] + way * factor * plot.view.step(axis, snaps()));
    const place = plot.view.place(wanted, snaps());
    cursor = place.map(valueOf);
    if (!editor.point) return;
    // Only the coordinate that was asked for moves, so that an exact 1/3 on the other axis stays.
    const at = editor.point.at.map((text, axis) => ([across, up][axis] ? place[axis] : text));
    if (!editor.continues(gesture)) pick(editor.selected);
    editor.alter({ at }, gesture);
  }

  function enter() {
    const row = editor.point ? null : plot.rowNear(plot.view.toPixels(cursor), SLOP);
    if (editor.point || (row !== null && tool() !== "erase")) pick(row);
    else if (row !== null) editor.remove(row);
    else if (tool() !== "erase") {
      pick(null);
      editor.add({ at: plot.view.place(cursor, snaps()), side: Number(tool()) }, gesture);
    }
  }

  function cycle(way) {
    const count = editor.points.length;
    if (count) pick(((editor.selected ?? (way > 0 ? -1 : 0)) + way + count) % count);
  }

  function changeClass() {
    if (editor.point) editor.flip();
    else document.querySelector(`#tools [value="${tool() === "0" ? 1 : 0}"]`).checked = true;
  }

  const remove = () => editor.point && editor.remove(editor.selected);
  const actions = {
    enter, " ": enter, n: () => cycle(1), p: () => cycle(-1), c: changeClass,
    delete: remove, backspace: remove, escape: () => pick(null),
  };

  function follow() {
    cursor = editor.point ? spotOf(editor.point) : plot.view.place(cursor, snaps()).map(valueOf);
    plot.drawCursor(cursor);
  }

  plot.root.addEventListener("focus", follow);
  plot.root.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    const action = arrow ? () => step(arrow, event.shiftKey ? 10 : 1) : actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    follow();
    action();
    follow();
    const subject = editor.point ? `Point ${editor.selected + 1}, class ${editor.label}` : "Cursor";
    byId("spoken").textContent = `${subject} at ${cursor.map(withMinus).join(", ")}`;
  });
}
