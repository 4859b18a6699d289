// Buttons that run an asynchronous action, and the suppression of double taps.

import { createElement } from "./dom.js";
import { showErrorToast } from "./toast.js";

const DOUBLE_TAP_INTERVAL_MS = 500;

let doubleTapTimer;

/** Disable `button` while `action()` runs, and show its error in a toast. */
export async function runButtonAction(button, action) {
  button.disabled = button.ariaBusy = true;
  try {
    await action();
  } catch (error) {
    showErrorToast(error.message);
  } finally {
    button.disabled = button.ariaBusy = false;
  }
}

export function bindAction(button, action) {
  button.onclick = () => runButtonAction(button, action);
  return button;
}

export const createButton = (selector, label, action) =>
  bindAction(createElement(selector, { type: "button" }, label), action);

/** The second tap of a double tap would hit whichever control the first has moved under the pointer. */
function suppressDoubleTap({ target, detail: clickCount }) {
  if (!clickCount || !target.closest("button")) return;
  document.body.classList.add("debouncing");
  clearTimeout(doubleTapTimer);
  doubleTapTimer = setTimeout(() => document.body.classList.remove("debouncing"), DOUBLE_TAP_INTERVAL_MS);
}

addEventListener("click", suppressDoubleTap, { capture: true });
