// Turns the mouse, touch and keys on the plot into edits.

import { byId, withMinus } from "./dom.js";
import { spotOf, valueOf } from "./view.js";

const REACH = { mouse: 14, pen: 16, touch: 24 }; // Pixels within which a press takes hold of a point.
const SLOP = 4; // A press that moves less is a click, and must not snap the point elsewhere.
const TAP_SLOP = 10; // A finger that moves more is swiping.
const DOUBLE_CLICK_MS = 500;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const tool = () => document.querySelector("#tools :checked").value;
const snaps = () => byId("snap").checked;

const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);

/**
 * A mouse acts when it is pressed. A finger or pen takes hold of a point at once, but adds or erases only with a tap,
 * so that a swipe scrolls and a pinch zooms. `mayPress` is asked before each press.
 */
export function listenToPointer(plot, editor, mayPress) {
  let held = null;
  let tap = null;
  let erased = { at: [0, 0], time: -Infinity };
  const placeAt = (pixels) => plot.view.place(plot.view.fromPixels(pixels), snaps());

  /** A double click erases one point, however many lie there. */
  function erase(row, at) {
    const isRepeat = performance.now() - erased.time < DOUBLE_CLICK_MS && distance(at, erased.at) <= SLOP;
    if (row === null || isRepeat) return;
    erased = { at, time: performance.now() };
    editor.remove(row);
  }

  plot.root.addEventListener("pointerdown", (event) => {
    const [from, pointer] = [plot.pixelsOf(event), event.pointerId];
    if (
      held ||
      !event.isPrimary ||
      event.button === 1 ||
      !plot.view.contains(plot.view.fromPixels(from)) ||
      !mayPress()
    )
      return;
    const row = plot.rowNear(from, REACH[event.pointerType] ?? REACH.mouse);
    const erases = tool() === "erase" || event.button === 2;
    const point = { at: placeAt(from), side: Number(tool()) ^ event.shiftKey };
    if (event.pointerType !== "mouse" && (erases || row === null)) {
      tap = { pointer, from, act: () => (erases ? erase(row, from) : editor.add(point)) };
    } else if (erases) {
      erase(row, from);
    } else {
      const gesture = editor.begin(row);
      if (row === null && !editor.add(point, gesture)) return;
      held = { gesture, pointer, from, moving: false };
      plot.root.setPointerCapture(pointer);
    }
  });

  plot.root.addEventListener("pointermove", (event) => {
    const pixels = plot.pixelsOf(event);
    if (tap && distance(pixels, tap.from) > TAP_SLOP) tap = null;
    if (held?.pointer !== event.pointerId) {
      plot.root.classList.toggle(
        "over-point",
        event.pointerType !== "touch" && plot.rowNear(pixels, REACH.mouse) !== null,
      );
      return;
    }
    held.moving ||= distance(pixels, held.from) > SLOP;
    if (!held.moving) return;
    editor.dragging = true;
    editor.alter({ at: placeAt(pixels) }, held.gesture);
  });

  for (const ending of ["pointerup", "pointercancel"]) {
    plot.root.addEventListener(ending, ({ pointerId }) => {
      if (ending === "pointerup" && tap?.pointer === pointerId) tap.act();
      tap = null;
      if (held?.pointer !== pointerId) return;
      held = null;
      editor.drop();
    });
  }

  // A second finger, wherever it lands, makes the gesture a pinch.
  addEventListener("pointerdown", ({ isPrimary }) => {
    if (isPrimary) return;
    if (held) editor.abandon(held.gesture);
    held = tap = null;
  });
  plot.root.addEventListener("touchstart", (event) => held && event.preventDefault(), { passive: false });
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
    enter,
    " ": enter,
    n: () => cycle(1),
    p: () => cycle(-1),
    c: changeClass,
    delete: remove,
    backspace: remove,
    escape: () => pick(null),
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
