// Builds elements. A string among the children becomes a text node, so nothing in it is ever read as markup.

const byId = (id) => document.getElementById(id);
const numberFormat = new Intl.NumberFormat("en");
const counted = (number) => numberFormat.format(number);
const plural = (count) => (String(count) === "1" ? "" : "s");

function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) parent.append(child);
  return parent;
}

// `spec` is a tag with its classes, such as "span.badge.flag". An attribute whose value is a function listens for the
// event of its name.
function element(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== undefined && value !== null) made.setAttribute(name, value);
  }
  return fill(made, children);
}

function joined(parts, separator) {
  return parts.filter(Boolean).flatMap((part, index) => (index > 0 ? [separator, part] : [part]));
}

function listed(words, conjunction) {
  return words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

function shortened(text) {
  const characters = [...text.slice(0, 400)];
  return characters.length > 120 ? `${characters.slice(0, 120).join("")}…` : text;
}

// The text, with what any of the patterns match marked.
function highlighted(text, patterns) {
  if (patterns.length === 0 || text === "") return text;
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(new RegExp(patterns.map(({ source }) => source).join("|"), "giu"))) {
    parts.push(text.slice(done, match.index), element("mark", null, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}

// Controls that are drawn anew have a `data-key`, by which the focus finds its way back. If that control is gone, the
// focus goes to what `instead` gives for it.
function keepingFocus(draw, instead) {
  const before = document.activeElement;
  draw();
  if (!before || (before.isConnected && !before.disabled && before.getClientRects().length > 0)) return;
  const { key } = before.dataset;
  const same = [...document.querySelectorAll("[data-key]")].find((other) => other.dataset.key === key);
  (same && same !== before ? same : instead(before))?.focus({ preventScroll: true });
}
