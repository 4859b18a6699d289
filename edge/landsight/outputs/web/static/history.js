// The undo history: undo, redo and permanent erasure.

import { getJson, requestJson } from "./api.js";
import { bindAction, createButton } from "./buttons.js";
import { confirmAction, openDialog } from "./dialogs.js";
import { createElement, createMutedText, getElement, setChildren } from "./dom.js";
import { formatTime } from "./format.js";
import { loadIndex, subscribeToStore } from "./store.js";
import { showToast } from "./toast.js";

const PAGE_SIZE = 5;

let maxRowCount = PAGE_SIZE;
let latestLoadId = 0;

/** Redo the change if `isUndone`, and undo it otherwise. */
async function toggleChange(id, isUndone) {
  const [operation, title] = isUndone ? ["redo", "Redone"] : ["undo", "Undone"];
  const { description, notes } = await requestJson("POST", `/api/${operation}?${new URLSearchParams({ id })}`);
  await loadIndex();
  if (notes.length) showNotes(title, description, notes);
  else showToast(`${title}: ${description}.`);
}

export function showNotes(title, summary, notes) {
  const rows = notes.map((note) => createElement("li.muted", {}, note));
  openDialog(title, createElement("p", {}, summary), createElement("ul.divided-list", {}, rows));
}

/** Reload the index and show `message` with an Undo button. `changeId` is null if there is nothing to undo. */
export async function reportChange(message, changeId) {
  await loadIndex();
  const actionButton = changeId && createButton("button.link", "Undo", () => toggleChange(changeId, false));
  showToast(message, { actionButton });
}

function createChangeRow({ id, description, time, is_undone: isUndone }) {
  const subtitle = createMutedText(isUndone && "Undone ", formatTime(time));
  const summary = createElement("div", {}, createElement("p", {}, description), subtitle);
  const toggleButton = createButton("button.link", isUndone ? "Redo" : "Undo", () => toggleChange(id, isUndone));
  return createElement("li.space-between", {}, summary, toggleButton);
}

async function refreshChanges() {
  const loadId = ++latestLoadId;
  let rows;
  try {
    rows = (await getJson("/api/changes")).map(createChangeRow);
  } catch (error) {
    rows = [createElement("li.error", {}, error.message)];
  }
  if (loadId !== latestLoadId) return;
  getElement("more-changes-button").hidden = rows.length <= maxRowCount;
  const content = rows.length ? rows.slice(0, maxRowCount) : createElement("li.muted", {}, "Nothing to undo.");
  setChildren(getElement("change-list"), content);
}

async function eraseHistory() {
  const warning = "Deleted photos, names and texts are then gone from this device, and no change can be undone.";
  if (!(await confirmAction("Erase for good?", "Erase", createElement("p", {}, warning)))) return;
  await requestJson("POST", "/api/erase");
  await refreshChanges();
  showToast("Erased. Backups that you downloaded keep their copies.");
}

subscribeToStore("landmarks", refreshChanges);
bindAction(getElement("erase-button"), eraseHistory);
getElement("more-changes-button").onclick = () => {
  maxRowCount = Infinity;
  refreshChanges();
};
