// A tab's state, with undo. A state is never changed in place, so an old one can be kept and compared by identity.

const DEPTH = 200;

export class Store {
  #past = [];
  #gesture = null;

  /** The state survives a reload, under `key`. */
  constructor(key, initial, onChange) {
    this.onChange = onChange;
    this.state = JSON.parse(sessionStorage.getItem(key)) ?? initial;
    addEventListener("pagehide", () => sessionStorage.setItem(key, JSON.stringify(this.state)));
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  /** Successive changes with the same `gesture`, such as the steps of a drag, are undone together. */
  change(changes, gesture = null) {
    if (gesture === null || gesture !== this.#gesture) this.#past = [...this.#past.slice(-DEPTH), this.state];
    this.#gesture = gesture;
    this.adjust(changes);
  }

  /** A change that is not worth a step of undo. */
  adjust(changes) {
    this.#become({ ...this.state, ...changes });
  }

  undo() {
    this.#gesture = null;
    if (this.canUndo) this.#become(this.#past.pop());
  }

  #become(state) {
    const old = this.state;
    this.state = state;
    this.onChange(old);
    dispatchEvent(new Event("statechange"));
  }
}
