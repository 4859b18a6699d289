// The toast: a transient message with an optional action button.

import { createElement, getElement, setChildren } from "./dom.js";

const DURATION_MS = 3_000;
const DURATION_WITH_ACTION_MS = 12_000;
const DURATION_PER_CHARACTER_MS = 50;

const toast = getElement("toast");
let container = document.body;
let hideTimer;

export function showToast(message, { isError = false, actionButton = null } = {}) {
  setChildren(toast, createElement("span", {}, message), actionButton);
  toast.classList.toggle("has-error", isError);
  moveToast(container, true);
  clearTimeout(hideTimer);
  const durationMs =
    (actionButton ? DURATION_WITH_ACTION_MS : DURATION_MS) + DURATION_PER_CHARACTER_MS * message.length;
  hideTimer = setTimeout(() => moveToast(container, false), durationMs);
}

export const showErrorToast = (message) => showToast(message, { isError: true });

/**
 * `newContainer` must be the topmost modal dialog, if there is one, since everything outside that is inert.
 * Reinserting and reopening the popover stacks it above the dialog.
 */
export function moveToast(newContainer, isVisible) {
  container = newContainer;
  container.append(toast);
  toast.togglePopover(isVisible);
}

export const isToastVisible = () => toast.matches(":popover-open");
