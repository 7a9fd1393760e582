// Talks to the server. Every failure comes back as an answer with a message.

import { byId, tell } from "./dom.js";

const GONE =
  `The server does not answer. Run “separatrix play --port ${location.port}” to go on here. ` +
  "Your data stay in this page, and Save CSV still works.";
const WAITS = {
  starting: "Starting the solver…",
  compiling:
    "Compiling the solver for this machine. It happens once after installing, and takes a minute or so. " +
    "The plot will catch up; the exact working and the yes/no table are ready now.",
};
const PATIENCE_MS = 700;

export const limits = {};

export async function ask(path, body) {
  try {
    const response = await fetch(`api/${path}`, { method: "POST", body });
    return await response.json();
  } catch {
    return { message: GONE };
  }
}

/** Fetches the limits, and says in the page what the solver is waiting for. */
export async function checkSolver(isWaiting = () => false) {
  const status = await fetch("api/status")
    .then((response) => response.json())
    .catch(() => ({}));
  Object.assign(limits, status.limits);
  // Between two functions the compiler rests, which must not make the notice flicker.
  const state = byId("solver").textContent === WAITS.compiling ? "compiling" : status.solver;
  if (isWaiting()) tell(byId("solver"), WAITS[state]);
}

/**
 * Keeps one request in flight. Of those that arrive meanwhile only the newest is sent, so a fast drag builds no queue.
 * `receive(answer, request, isNewest)` can tell a stale answer by its last argument.
 */
export class Channel {
  #waiting = null;
  #busy = false;
  #count = 0;

  constructor(path, receive, { explainsWaits = false } = {}) {
    Object.assign(this, { path, receive, explainsWaits });
  }

  send(request) {
    this.cancel();
    this.#waiting = request;
    if (!this.#busy) this.#drain();
  }

  /** Makes stale whatever has been sent. */
  cancel() {
    this.#count += 1;
    this.#waiting = null;
  }

  async #drain() {
    this.#busy = true;
    try {
      while (this.#waiting) {
        const [request, count] = [this.#waiting, this.#count];
        this.#waiting = null;
        const answer = await this.#ask(request);
        this.receive(answer, request, count === this.#count);
      }
    } finally {
      this.#busy = false;
    }
  }

  async #ask(request) {
    let answer;
    const timer = this.explainsWaits && setInterval(() => checkSolver(() => !answer), PATIENCE_MS);
    answer = await ask(this.path, JSON.stringify(request));
    if (timer) {
      clearInterval(timer);
      tell(byId("solver"), "");
    }
    return answer;
  }
}
