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
  node.hidden = !text;
}

/** The one place where markup enters the page. It comes from the library's renderer, which escapes users' text. */
export function showRendered(node, markup) {
  node.innerHTML = markup ?? "";
}

/** Sets a field unless it already holds the value, which would move the caret of someone typing. */
export function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const withMinus = (text) => String(text).replace(/^-(?=[\d.]|$)/, "−");
