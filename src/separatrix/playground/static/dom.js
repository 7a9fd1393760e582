// Builds elements. Children given as strings become text, so a user's words are never read as markup.

export const byId = (id) => document.getElementById(id);

export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  return node;
}

function builder(create) {
  return (tag, attributes = {}, ...children) => {
    const node = setAttributes(create(tag), attributes);
    node.append(...children);
    return node;
  };
}

export const html = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

/** Shows the text, or hides the element if there is none. */
export function tell(node, text) {
  if (node.textContent !== (text ?? "")) node.textContent = text ?? "";
  node.toggleAttribute("hidden", !text);
}

/** The one place where markup enters the page. It comes from the library's renderer, which escapes users' text. */
export function showRendered(node, markup) {
  node.innerHTML = markup ?? "";
}

/** Sets a field unless it already holds the value, which would move the caret of someone typing. */
export function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

const DRAG_TEXT_MS = 200;

/** `show`, for text that a drag changes faster than anyone reads, and that is slow to lay out. Its last call always runs. */
export function paced(show) {
  let [shownAt, timer] = [0, 0];
  const run = () => {
    shownAt = performance.now();
    show();
  };
  return (dragging) => {
    clearTimeout(timer);
    const wait = dragging ? shownAt + DRAG_TEXT_MS - performance.now() : 0;
    if (wait > 0) timer = setTimeout(run, wait);
    else run();
  };
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const withMinus = (text) => String(text).replace(/^-(?=[\d.]|$)/, "−");
export const quoted = (text) => `'${text.length > 60 ? `${text.slice(0, 59)}…` : text}'`;
