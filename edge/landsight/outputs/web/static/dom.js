// DOM helpers. Strings are inserted only as text nodes, so a landmark's name or text cannot inject markup.

export const getElement = (id) => document.getElementById(id);

const filterChildren = (children) => children.flat().filter((child) => child || child === 0);

/** `createElement("p.muted", {title: "…"}, "text", element)`. Falsy `children` other than 0 are omitted. */
export function createElement(selector, properties, ...children) {
  const [tagName, ...classNames] = selector.split(".");
  const element = Object.assign(document.createElement(tagName), properties);
  element.classList.add(...classNames);
  element.append(...filterChildren(children));
  return element;
}

export const setChildren = (element, ...children) => element.replaceChildren(...filterChildren(children));

export const createMutedText = (...children) => createElement("p.muted", {}, ...children);

/** Isolate `name`, so that a right-to-left name does not reorder the text around it. */
export const isolateName = (name) => createElement("bdi", {}, name);

/** Open the file chooser with the input's `properties`, and call `handleFiles(files)` unless it is cancelled. */
export function selectFiles(properties, handleFiles) {
  const input = createElement("input", { type: "file", ...properties });
  input.onchange = () => input.files.length && handleFiles([...input.files]);
  input.click();
}
