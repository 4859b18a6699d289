// Modal dialogs: their stack, their close guards, and the choice and form variants.

import { createButton, runButtonAction } from "./buttons.js";
import { createElement } from "./dom.js";
import { isToastVisible, moveToast } from "./toast.js";

const dialogStack = [];
let isNavigatingBack = false;

/**
 * Returns the dialog element. Its `dismiss()` closes it unconditionally, which resolves its `dismissed` promise.
 * Close, Escape and Back first check its `closeGuards`, a set of `{isActive, confirmClose}`: while `isActive()` is
 * true, the dialog closes only if `confirmClose()` resolves to true.
 */
export function openDialog(title, ...children) {
  const closeButton = createButton("button.link", "Close", () => requestClose(dialog));
  const header = createElement("div.space-between", {}, createElement("h2", { dir: "auto" }, title), closeButton);
  const content = createElement("div.stack", {}, header, ...children);
  const dialog = createElement("dialog", { ariaLabel: title, closeGuards: new Set() }, content);
  dialog.dismissed = new Promise((resolve) => (dialog.dismiss = () => resolve(removeDialog(dialog))));
  dialog.oncancel = (event) => {
    if (event.target !== dialog || !event.cancelable) return;
    event.preventDefault();
    requestClose(dialog);
  };
  // A browser lets a page cancel only one Escape in a row. The second closes the dialog, which is reopened here.
  dialog.onclose = () => {
    if (!dialog.isConnected) return;
    dialog.showModal();
    requestClose(dialog);
  };
  dialogStack.push(dialog);
  document.body.appendChild(dialog).showModal();
  moveToast(dialog, false);
  synchronizeHistory();
  return dialog;
}

function removeDialog(dialog) {
  if (!dialog.isConnected) return;
  const wasToastVisible = isToastVisible();
  dialogStack.splice(dialogStack.indexOf(dialog), 1);
  dialog.close();
  dialog.remove();
  moveToast(dialogStack.at(-1) ?? document.body, wasToastVisible);
  synchronizeHistory();
}

async function requestClose(dialog) {
  for (const { isActive, confirmClose } of dialog.closeGuards) {
    if (isActive() && !(await confirmClose())) return;
  }
  dialog.dismiss();
}

export const hasUnsavedWork = () =>
  dialogStack.some(({ closeGuards }) => [...closeGuards].some(({ isActive }) => isActive()));

/** Keep one history entry while any dialog is open, so that Back closes a dialog instead of leaving the tab. */
function synchronizeHistory() {
  if (isNavigatingBack) return;
  if (dialogStack.length && !history.state?.hasDialog) {
    history.pushState({ hasDialog: true }, "");
  } else if (!dialogStack.length && history.state?.hasDialog) {
    isNavigatingBack = true;
    history.back();
  }
}

/** `choices` maps keys to buttons, as `[selector, label]`. Resolves to the selected key, or to null for Cancel. */
export async function promptForChoice(title, choices, ...children) {
  let selectedKey = null;
  const createChoiceButton = ([key, [selector, label]]) =>
    createButton(selector, label, () => {
      selectedKey = key;
      dialog.dismiss();
    });
  const cancelButton = createButton("button", "Cancel", () => dialog.dismiss());
  const buttons = createElement("div.button-group", {}, cancelButton, Object.entries(choices).map(createChoiceButton));
  const dialog = openDialog(title, ...children, buttons);
  await dialog.dismissed;
  return selectedKey;
}

export const confirmAction = async (title, confirmLabel, ...children) =>
  (await promptForChoice(title, { confirm: ["button.danger", confirmLabel] }, ...children)) !== null;

/** If `submitForm()` rejects, the form keeps its input and shows the error. */
export function createForm(submitLabel, submitForm, ...children) {
  const errorText = createElement("p.error", { role: "alert" });
  const submitButton = createElement("button.primary", {}, submitLabel);
  const showError = (error) => {
    if (!errorText.isConnected) throw error; // The dialog is closed, so the error goes to a toast.
    errorText.textContent = error.message;
  };
  const handleSubmit = (event) => {
    event.preventDefault();
    errorText.textContent = "";
    runButtonAction(submitButton, () => submitForm().catch(showError));
  };
  return createElement("form", { onsubmit: handleSubmit }, ...children, errorText, submitButton);
}

/** The dialog closes when `submitForm(dialog)` resolves to anything but false. */
export function openFormDialog(title, submitLabel, submitForm, ...children) {
  async function submitAndDismiss() {
    if ((await submitForm(dialog)) !== false) dialog.dismiss();
  }
  const dialog = openDialog(title, createForm(submitLabel, submitAndDismiss, ...children));
}

addEventListener("popstate", () => {
  const wasRequestedByUser = !isNavigatingBack;
  isNavigatingBack = false;
  if (wasRequestedByUser && dialogStack.length) requestClose(dialogStack.at(-1));
  synchronizeHistory();
});
if (history.state?.hasDialog) history.replaceState(null, ""); // A reload has closed the dialog.
