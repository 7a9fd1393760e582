// The fields that show the selected point, and take its coordinates as they are typed.

import { byId, quoted, tell } from "./dom.js";
import { valueOf } from "./view.js";

export class Inspector {
  #fields = [byId("inspector").across, byId("inspector").up];
  #shown = null;

  /** `onMove` is called once a typed coordinate has moved the point. */
  constructor(editor, onMove) {
    Object.assign(this, { editor, onMove });
    byId("inspector").addEventListener("change", () => this.commit());
    byId("inspector").addEventListener("input", () => tell(byId("typo"), ""));
    byId("flip").addEventListener("click", () => editor.flip());
    byId("remove").addEventListener("click", () => editor.remove(editor.selected));
  }

  /** Leaves the fields alone while the point is the same, as someone may be typing in them. */
  show() {
    const { point, selected } = this.editor;
    byId("inspector").hidden = !point;
    byId("hint").hidden = Boolean(point);
    if (point === this.#shown) return;
    this.#shown = point;
    tell(byId("typo"), "");
    if (!point) return;
    tell(byId("inspected"), `Point ${selected + 1}`);
    for (const [axis, field] of this.#fields.entries()) field.value = point.at[axis];
  }

  /** Gives the point what was typed. Returns false if that is no number, and the page has only now said so. */
  commit() {
    const { point, selected } = this.editor;
    if (!point || point !== this.#shown) return true;
    const typed = this.#fields.map((field) => field.value.trim());
    const at = typed.map((text, axis) => (Number.isNaN(valueOf(text)) ? point.at[axis] : text));
    const wasWarned = !byId("typo").hidden;
    if (at.some((text, axis) => text !== point.at[axis])) {
      this.editor.alter({ at });
      this.onMove();
    }
    const typo = typed.find((text, axis) => text !== at[axis]);
    if (typo === undefined) return true;
    tell(byId("typo"), `Point ${selected + 1} cannot take ${quoted(typo)}. Type a number such as 2, 0.5 or 1/3.`);
    return wasWarned;
  }
}
