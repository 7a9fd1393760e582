// Asks the server about the points and shows its answers: the fast picture first, then the exact working.

import { byId, counted, html, paced, showRendered, tell } from "./dom.js";
import { Channel } from "./server.js";
import { drawSpace, markSpace } from "./space.js";
import { Working } from "./working.js";

// Laying out the working for more points would make a drag stutter, so it waits for the drop or for a pause.
const MAX_LIVE_POINTS = 24;
const PAUSE_MS = 150;
// With more points than this it would hold up the page at every drop, so it starts folded away.
const MAX_UNFOLDED_POINTS = 60;

const OUTCOMES = {
  one_class: "Add a point of each class to get a boundary.",
  inseparable:
    "No hard margin exists: the convex hulls of the two classes meet. Choose a soft margin, or another kernel.",
  too_close:
    "The classes touch, or come too close for floating point to part them. Choose a soft margin, or another kernel.",
  constant: "There is no boundary: the best f has the same value everywhere. Try another kernel, or move a point.",
  unfinished: "The solver ran out of time or precision, so this boundary is approximate. Try a smaller C or degree.",
};

const key = (symbol, ...words) => html("li", {}, html("i", { class: `key ${symbol}` }), ...words);

function legend(picture, { support, witness }, model) {
  if (witness) {
    const where =
      model.kernel === "linear"
        ? key("star", "a weighted mean of either class")
        : key("none", "their weighted means meet in feature space");
    return [key("blamed", `${counted(witness.length, "point")} prove it`), where];
  }
  if (!picture.paths) return [];
  const { boundary, negative_margin: below, positive_margin: above } = picture.paths;
  const isBayes = model.kind === "bayes";
  const margin = picture.margin ? `margin ≈ ${Number(picture.margin.toPrecision(4))}` : "f(x) = ±1";
  return [
    boundary ? key("boundary", "boundary") : key("none", "no boundary in view"),
    ...(isBayes ? [] : [key("margin", margin), key("support", counted(support.length, "support vector"))]),
    ...(isBayes && (below || above) ? [key("margin", "90% sure")] : []),
    ...(picture.wrong.length ? [key("none", `${picture.wrong.length} misclassified`)] : []),
  ];
}

export class Findings {
  #asked = null;
  #picture = null; // The last answer, with its request.
  #working = null;
  #estimate = null;
  #steps = new Working(byId("points-working"));
  #timer = 0;
  #pending = new Set();
  #pacedWords = paced(() => this.#showWords());

  constructor(plot) {
    this.plot = plot;
    this.pictures = new Channel("picture", this.#onPicture.bind(this), { explainsWaits: true });
    this.workings = new Channel("working", this.#onWorking.bind(this));
    this.estimates = new Channel("estimate", this.#onEstimate.bind(this));
    byId("steps").addEventListener("toggle", () => this.#showSteps());
  }

  /** A picture of the points a moment ago still suits the plot, but only if its rows and its view are the same. */
  #suits(request) {
    const asked = this.#asked;
    return (
      request.view === asked.view && request.points.length === asked.points.length && request.columns === asked.columns
    );
  }

  redraw(request) {
    const [wasFew, isFew] = [this.#asked ?? { points: [] }, request].map(
      ({ points }) => points.length <= MAX_UNFOLDED_POINTS,
    );
    if (wasFew !== isFew) byId("steps").open = isFew;
    this.#asked = request;
    if (this.#picture && !this.#suits(this.#picture.request)) {
      if (this.#picture.request.view !== request.view) this.plot.drawPaths(null);
      this.#picture = null;
      this.plot.drawMarks({});
    }
    this.#expect("picture", true);
    this.pictures.send({ ...request, askedAt: performance.now() });
  }

  rework(request) {
    this.workings.cancel();
    this.estimates.cancel();
    this.#working = this.#estimate = null;
    this.#expect("working", true);
    this.#expect("verdict", Boolean(request.edit));
    if (!request.edit) byId("verdict").hidden = true;
    clearTimeout(this.#timer);
    if (request.points.length <= MAX_LIVE_POINTS) this.workings.send(request);
    else if (!request.dragging) this.#timer = setTimeout(() => this.workings.send(request), PAUSE_MS);
  }

  #expect(what, pending) {
    this.#pending[pending ? "add" : "delete"](what);
    byId("points").setAttribute("aria-busy", this.#pending.size > 0);
    for (const id of { picture: [], working: ["summary", "points-working"], verdict: ["verdict"] }[what]) {
      byId(id).classList.toggle("stale", pending);
    }
  }

  #onPicture(answer, request, isNewest) {
    if (!this.#suits(request) || request.model !== this.#asked.model) return;
    this.#picture = { answer, request };
    drawSpace(answer, request); // First, since it measures the page, which is slow after a change.
    this.plot.drawPaths(answer.paths);
    this.#showMarks();
    if (isNewest) this.#expect("picture", false);
    this.plot.root.dispatchEvent(new CustomEvent("redraw", { detail: request.askedAt })); // For the benchmark.
  }

  #onWorking(answer, request, isNewest) {
    if (!isNewest) return;
    this.#working = answer;
    showRendered(byId("summary"), answer.summary);
    this.#showSteps();
    this.#showMarks();
    if (answer.verdict === undefined && request.edit) this.estimates.send(request);
    else this.#showVerdict(answer.verdict ?? {});
    this.#expect("working", false);
  }

  #onEstimate(answer, _, isNewest) {
    if (!isNewest) return;
    this.#estimate = answer;
    this.#showMarks();
    this.#showVerdict(answer);
  }

  #showSteps() {
    this.#steps.show(byId("steps").open ? this.#working?.html : "");
  }

  /** Where multipliers are not unique two solves may pick different ones, so the marks come with the verdict. */
  get #marks() {
    return (
      [this.#working, this.#estimate].find((answer) => answer?.support || answer?.witness) ??
      this.#picture?.answer ??
      {}
    );
  }

  #showMarks() {
    this.plot.drawMarks(this.#marks, this.#asked.model.kernel === "linear");
    if (this.#picture) markSpace(this.#marks);
    this.#pacedWords(this.#asked.dragging && this.#asked.points.length > MAX_LIVE_POINTS);
  }

  #showWords() {
    const [picture, exact] = [this.#picture?.answer ?? {}, this.#working];
    byId("legend").replaceChildren(...legend(picture, this.#marks, this.#asked.model));
    const message = picture.message ?? OUTCOMES[exact?.witness ? "inseparable" : picture.outcome];
    tell(byId("points-message"), message);
    const note = exact && (exact.note ?? exact.message);
    if (exact) tell(byId("points-note"), note === message ? "" : note);
  }

  #showVerdict({ headline, why, changed }) {
    byId("verdict").hidden = !headline;
    byId("verdict").classList.toggle("changed", Boolean(changed));
    byId("headline").textContent = headline ?? "";
    showRendered(byId("why"), why);
    this.#expect("verdict", false);
  }
}
