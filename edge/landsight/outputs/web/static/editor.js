// The dialog that edits one landmark.

import { getPhotoUrl, sendRequest } from "./api.js";
import { createButton } from "./buttons.js";
import { confirmAction, createForm, openDialog, openFormDialog, promptForChoice } from "./dialogs.js";
import { createElement, createMutedText, isolateName, setChildren } from "./dom.js";
import { enrollFiles, enrollView, selectImageFiles } from "./enrollment.js";
import { formatCount } from "./format.js";
import { reportChange } from "./history.js";
import { findLandmark, findLandmarkByName, loadIndex, store, subscribeToStore } from "./store.js";

const FIELD_DISPLAY_NAMES = { label: "name", text: "text" };

let refreshEditor = null;

export const createThumbnail = (photoKey) =>
  createElement("img", { loading: "lazy", src: getPhotoUrl(photoKey), alt: "" });

/** Resolves to whether the user confirmed the DELETE request for `path`. */
async function confirmAndDelete(title, path, successMessage, ...children) {
  if (!(await confirmAction(title, "Delete", ...children))) return false;
  await reportChange(successMessage, (await sendRequest("DELETE", path)).changeId);
  return true;
}

export function createDeletablePhoto(photoKey, warning) {
  const deletePhoto = () =>
    confirmAndDelete(
      "Delete this photo?",
      `/api/photos/${photoKey}`,
      "Deleted the photo.",
      createElement("img.preview", { src: getPhotoUrl(photoKey), alt: "" }),
      createElement("p", {}, warning),
    );
  const deleteButton = createButton("button", "×", deletePhoto);
  deleteButton.ariaLabel = "Delete this photo";
  return createElement("div", {}, createThumbnail(photoKey), deleteButton);
}

async function mergeLandmark(source, target) {
  const path = `/api/landmarks/${source.id}/merge?${new URLSearchParams({ into: target.id })}`;
  await reportChange(`Merged ${source.label} into ${target.label}.`, (await sendRequest("POST", path)).changeId);
}

/** `saveEdits()` runs before the merge, and cancels it by resolving to false. */
function promptForMergeTarget(source, saveEdits) {
  const targets = store.landmarks.filter(({ id }) => id !== source.id);
  const options = targets.map(({ id, label }) => createElement("option", { value: id }, label));
  const placeholder = createElement("option", { value: "" }, "Choose a landmark");
  const select = createElement("select", { required: true }, placeholder, options);
  const submitMerge = async () => (await saveEdits()) && mergeLandmark(source, targets[select.selectedIndex - 1]);
  const hint = createMutedText("Its photos and its text move there.");
  openFormDialog(`Merge ${source.label}`, "Merge", submitMerge, createElement("label", {}, "Into", select), hint);
}

export function openLandmarkEditor({ id, label, text }) {
  const path = `/api/landmarks/${id}`;
  const inputs = {
    label: createElement("input", { value: label, required: true, dir: "auto" }),
    text: createElement("textarea", { value: text, rows: 5, dir: "auto" }),
  };
  const baseValues = { label, text }; // The stored values on which the edits are based.
  const listEditedFields = () => Object.keys(inputs).filter((field) => inputs[field].value !== baseValues[field]);
  const photoGrid = createElement("div.photo-grid");
  const notice = createElement("p.error", { role: "alert" });

  /** Resolves to whether the user chose to overwrite the concurrent edits of `fields`. */
  async function confirmOverwrite(fields) {
    const storedLandmark = findLandmark(id);
    const conflictingFields = fields.filter((field) => storedLandmark[field] !== baseValues[field]);
    const details = conflictingFields.flatMap((field) => [
      createElement("p", {}, `Someone else has changed the ${FIELD_DISPLAY_NAMES[field]} to:`),
      createElement("p.card.preformatted", { dir: "auto" }, storedLandmark[field] || "(nothing)"),
    ]);
    const hint = createMutedText("Cancel returns to what you typed.");
    if (details.length && !(await confirmAction("Changed meanwhile", "Overwrite", ...details, hint))) return false;
    for (const field of conflictingFields) baseValues[field] = storedLandmark[field];
    return true;
  }

  /** Only `fields` are sent, so a concurrent edit of another field is preserved. Resolves to null for Cancel. */
  async function saveFields(fields) {
    const entries = fields.flatMap((field) => [
      [field, inputs[field].value],
      [`expected_${field}`, baseValues[field]],
    ]);
    try {
      const response = await sendRequest("PATCH", path, { body: JSON.stringify(Object.fromEntries(entries)) });
      for (const field of fields) inputs[field].value = baseValues[field] = response.value[field];
      return response;
    } catch (error) {
      if (error.status !== 409) throw error;
      await loadIndex();
      return (await confirmOverwrite(fields)) ? saveFields(fields) : null;
    }
  }

  const saveText = async () => Boolean(await saveFields(listEditedFields().filter((field) => field === "text")));

  async function saveLandmark() {
    const duplicate = listEditedFields().includes("label") && findLandmarkByName(inputs.label.value, id);
    if (duplicate) {
      const choices = { merge: ["button.primary", "Merge"] };
      if (duplicate.label !== inputs.label.value.trim()) choices.keep = ["button", "Keep apart"];
      const question = ["There is a landmark ", isolateName(duplicate.label), " already. Merge the two?"];
      const choice = await promptForChoice("This name is in use", choices, createElement("p", {}, question));
      if (choice === "merge" && (await saveText())) {
        await mergeLandmark(findLandmark(id), duplicate);
        dialog.dismiss();
      }
      if (choice !== "keep") return;
    }
    const response = await saveFields(listEditedFields());
    if (!response) return;
    dialog.dismiss();
    await reportChange("Saved.", response.changeId);
  }

  async function deleteLandmark() {
    const { label, photos } = findLandmark(id);
    const warning = createElement("p", {}, `Its text and ${formatCount(photos.length, "photo")} go with it.`);
    if (await confirmAndDelete(`Delete ${label}?`, path, `Deleted ${label}.`, warning)) dialog.dismiss();
  }

  const getTarget = () => ({ id, name: findLandmark(id).label });
  const enrollButtons = createElement(
    "div.button-group",
    {},
    createButton("button", "Add photos", () => selectImageFiles((files) => enrollFiles(files, getTarget(), dialog))),
    createButton("button", "Add camera view", () => enrollView("camera", getTarget())),
  );
  const form = createForm(
    "Save",
    saveLandmark,
    createElement("label", {}, "Name", inputs.label),
    createElement("label", {}, "Text for the kiosk", inputs.text),
  );
  const mergeButton = createButton("button", "Merge into…", () => promptForMergeTarget(findLandmark(id), saveText));
  const deleteButton = createButton("button.danger", "Delete this landmark", deleteLandmark);
  const destructiveButtons = createElement("div.button-group", {}, mergeButton, deleteButton);
  const dialog = openDialog(label, notice, photoGrid, enrollButtons, form, destructiveButtons);
  dialog.closeGuards.add({
    isActive: () => listEditedFields().length > 0,
    confirmClose: () =>
      confirmAction("Discard what you typed?", "Discard", createElement("p", {}, "It has not been saved.")),
  });

  refreshEditor = () => {
    const storedLandmark = findLandmark(id);
    const editedFields = listEditedFields();
    if (!storedLandmark && !editedFields.length) return dialog.dismiss();
    notice.textContent = storedLandmark
      ? ""
      : "This landmark was deleted or merged. Copy what you typed, or undo that.";
    for (const element of [photoGrid, enrollButtons, destructiveButtons]) element.hidden = !storedLandmark;
    if (!storedLandmark) return;
    mergeButton.hidden = store.landmarks.length === 1;
    for (const field in inputs) {
      if (!editedFields.includes(field)) inputs[field].value = baseValues[field] = storedLandmark[field];
    }
    const isLastPhoto = storedLandmark.photos.length === 1;
    const warning = isLastPhoto ? "It is the last one, so the landmark and its text go with it." : "You can undo this.";
    const photos = storedLandmark.photos.map((photoKey) => createDeletablePhoto(photoKey, warning));
    setChildren(photoGrid, photos);
  };
  refreshEditor();
}

subscribeToStore("landmarks", () => refreshEditor?.());
