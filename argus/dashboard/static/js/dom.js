// Finding, making and changing nodes.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

// Children that are strings become text, and never markup.
export function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children);
  return node;
}

// The reader and the scripts own these attributes, and the nodes that are marked `data-local`.
const LOCAL_ATTRIBUTES = ["open", "aria-busy", "aria-invalid", "data-settling"];
const isLocal = (node) => node.dataset && "local" in node.dataset;

// Change a node in place, which keeps focus, scrolling, open folds and whatever is being typed.
export function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (isLocal(node)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (LOCAL_ATTRIBUTES.includes(name)) continue;
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    else if (node.getAttribute(name) !== fresh.getAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
  }
  morphChildren(node, fresh);
}

// A child with an id is matched by that, and any other by its place.
function morphChildren(node, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...node.children]) if (child.id && !wanted.has(child.id)) child.remove();
  const named = new Map([...node.children].filter((child) => child.id).map((child) => [child.id, child]));
  const pastLocal = (child) => (child && isLocal(child) && !child.id ? pastLocal(child.nextSibling) : child);
  let next = pastLocal(node.firstChild);
  for (const child of [...fresh.childNodes]) {
    const twin = child.id ? named.get(child.id) : next;
    if (twin?.nodeName !== child.nodeName || twin.id !== child.id) {
      node.insertBefore(child, next);
      continue;
    }
    // What stands in the way is moved and not the twin, since a node that is moved loses its focus.
    while (next !== twin) {
      const passed = next;
      next = pastLocal(next.nextSibling);
      if (passed.id) node.append(passed);
      else passed.remove();
    }
    morph(twin, child);
    next = pastLocal(twin.nextSibling);
  }
  while (next) {
    const spare = next;
    next = pastLocal(next.nextSibling);
    spare.remove();
  }
}
