// Enrollment of camera frames, review items and files. A `viewId` is "camera" or the id of a review item.
// A `target` is `{id, name}`. Requests use its id once that is known, so a concurrent rename cannot split the landmark.

import { checkUploadSize, sendRequest } from "./api.js";
import { resolveConflicts } from "./conflicts.js";
import { openDialog, openFormDialog, promptForChoice } from "./dialogs.js";
import { createElement, createMutedText, selectFiles } from "./dom.js";
import { formatCount } from "./format.js";
import { reportChange } from "./history.js";
import { findLandmark, findLandmarkByName, loadIndex, store } from "./store.js";
import { showToast } from "./toast.js";

export function createTarget(name) {
  const existingLandmark = findLandmarkByName(name);
  return { id: existingLandmark?.id, name: existingLandmark?.label ?? name };
}

const getTargetName = (target) => findLandmark(target.id)?.label ?? target.name;

/**
 * Enroll `viewId` or `file` as `target`, or as a negative example if `target` is null. With `checkConflicts`, the user
 * first resolves any conflict. Resolves to the server's result with `changeId` and `isConflictOverridden`, or to null
 * for Cancel.
 */
async function enrollImage(target, { viewId, file, checkConflicts = true, replacedPhotoKeys = [] }) {
  const query = new URLSearchParams({ check: checkConflicts, ...(viewId && { view: viewId }) });
  if (target) query.set(...(target.id ? ["id", target.id] : ["name", target.name]));
  for (const photoKey of replacedPhotoKeys) query.append("replace", photoKey);
  let response;
  try {
    response = await sendRequest("POST", `/api/${target ? "teach" : "ignore"}?${query}`, { body: file });
  } catch (error) {
    if (!error.conflicts) throw error;
    const photoKeys = await resolveConflicts(error.conflicts, target);
    if (!photoKeys) return null;
    const result = await enrollImage(target, { viewId, file, checkConflicts: false, replacedPhotoKeys: photoKeys });
    return result && { ...result, isConflictOverridden: !photoKeys.length };
  }
  const { value: result, changeId } = response;
  if (!result.added && result.skipped.length) throw new Error(result.skipped[0].reason);
  if (target) target.id = result.id;
  return { ...result, changeId };
}

/** Resolves to false if the user cancels. */
export async function enrollView(viewId, target) {
  const result = await enrollImage(target, { viewId });
  if (!result) return false;
  const name = getTargetName(target);
  const message = result.added
    ? `Taught ${formatCount(result.added, "photo")} of ${name}.`
    : `${name} has this view already.`;
  await reportChange(message, result.changeId);
}

export async function enrollNegativeView(viewId) {
  const result = await enrollImage(null, { viewId });
  if (result) await reportChange("This view will stay unknown. It is listed under Landmarks.", result.changeId);
}

/** One request per file, so that an invalid file does not fail the others. Closing `dialog` offers to abort. */
export async function enrollFiles(files, target, dialog) {
  const failureRows = [];
  const counts = { added: 0, known: 0 };
  let checkConflicts = true;
  let isRunning = true;
  let changeId = null;
  dialog.closeGuards.add({
    isActive: () => isRunning,
    async confirmClose() {
      const choices = { continue: ["button", "Keep uploading"], stop: ["button.danger", "Stop uploading"] };
      const hint = createElement("p", {}, "The photos that were taught so far stay.");
      const choice = await promptForChoice("Stop the upload?", choices, hint);
      if (choice === "stop") isRunning = false;
      return choice !== null;
    },
  });
  for (const [fileIndex, file] of files.entries()) {
    if (!isRunning) break;
    showToast(`Teaching photo ${fileIndex + 1} of ${files.length}…`);
    try {
      checkUploadSize(file, store.ownerSettings.max_photo_mb);
      const result = await enrollImage(target, { file, checkConflicts });
      if (!result) break;
      counts[result.added ? "added" : "known"] += 1;
      checkConflicts &&= !result.isConflictOverridden;
      changeId = result.changeId ?? changeId;
    } catch (error) {
      failureRows.push(createElement("li", {}, createElement("strong", {}, file.name), createMutedText(error.message)));
      if (error.status === 404) break; // The landmark was deleted.
    }
  }
  isRunning = false;
  const remainingCount = files.length - counts.added - counts.known - failureRows.length;
  const sentences = [
    `Taught ${formatCount(counts.added, "photo")} of ${getTargetName(target)}.`,
    counts.known && `It had ${counts.known} already.`,
    remainingCount && `Stopped with ${formatCount(remainingCount, "photo")} left.`,
  ];
  const summary = sentences.filter(Boolean).join(" ");
  if (!failureRows.length) return reportChange(summary, changeId);
  await loadIndex();
  openDialog(
    `${formatCount(failureRows.length, "photo")} could not be taught`,
    createElement("p", {}, summary),
    createElement("ul.divided-list", {}, failureRows),
  );
}

/** Prompt for a name, with the existing names as suggestions, and then call `enrollTarget(target, dialog)`. */
export function promptForName(title, enrollTarget, preview = null) {
  const nameInput = createElement("input", { required: true, autofocus: true, autocomplete: "off", dir: "auto" });
  nameInput.setAttribute("list", "landmark-names");
  const submitName = async (dialog) => {
    const name = nameInput.value.trim();
    if (!name) throw new Error("Give it a name.");
    return enrollTarget(createTarget(name), dialog);
  };
  const hint = createMutedText("A new name makes a new landmark. A name that exists gains photos.");
  openFormDialog(title, "Teach", submitName, preview, createElement("label", {}, "Name", nameInput), hint);
}

export const selectImageFiles = (handleFiles) =>
  selectFiles({ accept: "image/*,.heic,.heif", multiple: true }, handleFiles);

export const enrollSelectedFiles = () =>
  selectImageFiles((files) =>
    promptForName(`Teach ${formatCount(files.length, "photo")}`, (target, dialog) =>
      enrollFiles(files, target, dialog),
    ),
  );
