// The edits that can be made to the points. Each records what it did, for the server to judge.

import { rowsAside } from "./csv.js";
import { limits } from "./server.js";

export class Editor {
  dragging = false;

  constructor(store, { onDrop, onRefusal }) {
    Object.assign(this, { store, onDrop, onRefusal });
  }

  get points() {
    return this.store.state.points;
  }

  get selected() {
    return this.store.state.selected;
  }

  get point() {
    return this.points[this.selected];
  }

  get label() {
    return this.store.state.classes[this.point.side];
  }

  /** Selects a row, or none, and starts a gesture: a run of changes that is judged and undone as one. */
  begin(row) {
    if (row !== this.selected) this.store.adjust({ selected: row });
    return { row, old: this.point ?? null, latest: this.point };
  }

  continues(gesture) {
    return Boolean(this.point) && gesture?.row === this.selected && gesture.latest === this.point;
  }

  add(point, gesture = this.begin(null)) {
    if (this.points.length + rowsAside(this.store.state) >= limits.points) {
      this.onRefusal(`The playground holds at most ${limits.points} points; remove one first.`);
      return false;
    }
    gesture.row = this.points.length;
    this.#put(point, gesture);
    return true;
  }

  /** Changes the selected point. */
  alter(changes, gesture = this.begin(this.selected)) {
    const point = { ...this.point, ...changes };
    if (this.continues(gesture) && JSON.stringify(point) !== JSON.stringify(this.point)) this.#put(point, gesture);
  }

  flip() {
    this.alter({ side: 1 - this.point.side });
  }

  remove(row) {
    const edit = { row, old: this.points[row], new: null };
    this.store.change({ points: this.points.toSpliced(row, 1), selected: null, edit });
  }

  /** Takes back whatever the gesture has done. */
  abandon(gesture) {
    if (this.continues(gesture) && gesture.latest !== gesture.old) this.store.undo();
    this.drop();
  }

  drop() {
    if (!this.dragging) return;
    this.dragging = false;
    this.onDrop();
  }

  #put(point, gesture) {
    const { row, old } = gesture;
    gesture.latest = point;
    this.store.change(
      { points: this.points.toSpliced(row, 1, point), selected: row, edit: { row, old, new: point } },
      gesture,
    );
  }
}
