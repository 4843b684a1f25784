// Describing elements, and bringing the document into line. Text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en", { maximumFractionDigits: 0 });
const stepsText = (number) => `${count(number)} step${number === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** An element: `h("p.dim", {title: "t"}, "text", child)`. False and null children are left out. */
function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const attributes = rest[0]?.constructor === Object && !rest[0].tag ? rest.shift() : {};
  const all = [...classes, attributes.class].filter(Boolean).join(" ");
  return { tag, attributes: { ...attributes, class: all || null }, children: rest };
}

/** Elements are kept where they can be, so that a click or a scroll outlasts the next frame. */
function fill(parent, ...children) {
  const wanted = children.flat(Infinity).filter((child) => child || child === 0);
  wanted.forEach((child, index) => {
    const old = parent.childNodes[index];
    const isSame = old?.nodeName.toLowerCase() === (child.tag ?? "#text");
    const node = isSame ? old : create(child.tag);
    if (!isSame) old ? old.replaceWith(node) : parent.append(node);
    if (child.tag) update(node, child);
    else if (node.data !== String(child)) node.data = child;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function create(tag) {
  if (!tag) return document.createTextNode("");
  const isDrawing = tag === "svg" || tag === "path";
  return isDrawing
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
}

function update(node, { attributes, children }) {
  const old = node.given ?? {};
  for (const name of Object.keys({ ...old, ...attributes })) {
    const value = attributes[name];
    if (value === old[name]) continue;
    if (name === "bitmap") paint(node, value);
    else if (name === "style") node.style.cssText = value ?? "";
    else if (value == null || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  node.given = attributes;
  fill(node, children);
}

function paint(canvas, bitmap) {
  [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
}

/** A picture that came as base 64, or null if this browser cannot read it. */
function decode(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return createImageBitmap(new Blob([bytes])).catch(() => null);
}

/** Hand a file to the browser, and say so. */
function download(blob, name) {
  const link = Object.assign(document.createElement("a"), {
    download: name.replace(/[^\w.-]+/g, "-"),
  });
  link.href = URL.createObjectURL(blob);
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
  toast(`Downloaded ${link.download}`);
}

function toast(text) {
  fill(byId("toast"), text);
  clearTimeout(toast.timer);
  toast.timer = setTimeout(fill, 4000, byId("toast"));
}
