// A tab's state, with undo and redo. A state is never changed in place, so an old one can be kept and compared by identity.

const DEPTH = 200;

/** The keys of a state that a saved file holds. A change to one of them makes the state `unsaved`. */
const DATA = ["columns", "target", "classes", "points", "rows", "query"];

export class Store {
  #past = [];
  #future = [];
  #gesture = null;

  /** The state survives a reload, under `key`. */
  constructor(key, initial, onChange) {
    this.onChange = onChange;
    this.state = JSON.parse(sessionStorage.getItem(key)) ?? initial;
    const keep = () => {
      sessionStorage.removeItem(key); // If there is no room, an older state must not come back in its place.
      sessionStorage.setItem(key, JSON.stringify(this.state));
    };
    addEventListener("pagehide", keep);
    document.addEventListener("visibilitychange", keep); // A phone may end a hidden page with no other sign.
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Successive changes with the same `gesture`, such as the steps of a drag, are undone together. */
  change(changes, gesture = null) {
    if (gesture === null || gesture !== this.#gesture) this.#past = [...this.#past.slice(-DEPTH), this.state];
    this.#future = [];
    this.#gesture = gesture;
    this.adjust({ unsaved: this.state.unsaved || DATA.some((key) => key in changes), ...changes });
  }

  /** A change that is not worth a step of undo. */
  adjust(changes) {
    this.#become({ ...this.state, ...changes });
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  /** The edit that once led to a state is not what leads there now, so it gets no verdict. */
  #travel(from, to) {
    this.#gesture = null;
    if (!from.length) return;
    to.push(this.state);
    this.#become({ ...from.pop(), edit: null });
  }

  #become(state) {
    const old = this.state;
    this.state = state;
    this.onChange(old);
    dispatchEvent(new Event("statechange"));
  }
}
