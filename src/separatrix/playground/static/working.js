// Shows a worked solution so that nothing in it hides behind the edge of its column.

import { showRendered } from "./dom.js";

const LEAST_WHOLE = 0.85; // A table that would have to shrink further is split.
const LEAST_LEGIBLE = 0.6;

/** The share of a box's content that is in sight. */
const shareShown = (box) => box.clientWidth / box.scrollWidth;

/** Moves a table's later columns to a second table below it, which repeats the first column. */
function split(box) {
  const heads = [...box.querySelector("tr").cells];
  if (shareShown(box) >= LEAST_WHOLE || heads.length < 3) return;
  const edge = box.getBoundingClientRect().right;
  const fitting = heads.filter((cell) => cell.getBoundingClientRect().right <= edge).length;
  const even = 1 + Math.ceil((heads.length - 1) / Math.ceil(1 / shareShown(box)));
  const kept = Math.max(2, Math.min(fitting, even));
  const rest = box.cloneNode(true);
  for (const cell of box.querySelectorAll(`tr > :nth-child(n + ${kept + 1})`)) cell.remove();
  for (const cell of rest.querySelectorAll(`tr > :nth-child(-n + ${kept}):not(:first-child)`)) cell.remove();
  box.after(rest);
  split(rest);
}

export class Working {
  #markup = "";
  #width = 0;

  constructor(node) {
    this.node = node;
    // Laying out changes the height, which the observer must not see within its own call.
    new ResizeObserver(() =>
      requestAnimationFrame(() => node.clientWidth !== this.#width && this.show(this.#markup)),
    ).observe(node);
  }

  show(markup) {
    this.#markup = markup;
    showRendered(this.node, markup);
    this.#width = markup ? this.node.clientWidth : 0;
    if (!this.#width) return;
    this.node.querySelectorAll(".scroll").forEach(split);
    const shares = [...this.node.querySelectorAll(".scroll, .formula, p")].map((box) => [box, shareShown(box)]);
    for (const [box, share] of shares) {
      if (share < 1) box.style.fontSize = `${Math.max(share - 0.02, LEAST_LEGIBLE)}em`;
    }
  }
}
