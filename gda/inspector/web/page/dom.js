// Building elements. Text from a trace only ever becomes a text node or an attribute's value.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  put(node, children);
  return node;
}

export function put(node, ...children) {
  const shown = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) shown.append(child);
  node.replaceChildren(shown);
}

/** `h("li.row.done", {title}, ...children)`; the attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const node = fill(document.createElement(tag), attributes, rest);
  node.classList.add(...classes.filter(Boolean));
  return node;
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function note(text) {
  return h("p.note", text);
}

export function table(headings, rows) {
  const head = h("tr", headings.map((text) => h("th", { scope: "col" }, text)));
  return h("table", h("thead", head), h("tbody", rows));
}

/** Scrolls one view, and never the page, so that the others stay where they are. */
export function reveal(node) {
  const box = node?.closest(".body");
  if (!box) return;
  const [outer, inner] = [box.getBoundingClientRect(), node.getBoundingClientRect()];
  const covered = box.querySelector(".about, .axis")?.offsetHeight ?? 0;
  if (inner.top < outer.top + covered || inner.bottom > outer.bottom) {
    const spare = Math.max(0, outer.height - covered - inner.height);
    // The last of a list goes to the bottom, since what led up to it is above.
    box.scrollTop += inner.top - outer.top - covered - (node.nextSibling ? spare / 2 : spare);
  }
}
