// The dialog for an image that matches photos of another landmark, or negative examples.

import { getPhotoUrl, requestJson } from "./api.js";
import { promptForChoice } from "./dialogs.js";
import { createElement, createMutedText, isolateName } from "./dom.js";
import { formatCount } from "./format.js";
import { findLandmark, loadIndex } from "./store.js";

const MAX_THUMBNAIL_COUNT = 3;

/** `id` is null if the conflicting photos are negative examples. */
function createConflictSummary({ id, label, photos: photoKeys }) {
  const thumbnails = photoKeys
    .slice(0, MAX_THUMBNAIL_COUNT)
    .map((photoKey) => createElement("img", { src: getPhotoUrl(photoKey), alt: "" }));
  const includesAllPhotos = findLandmark(id)?.photos.length === photoKeys.length;
  const consequence = includesAllPhotos
    ? "Replacing deletes this landmark and its text."
    : `Replacing deletes ${formatCount(photoKeys.length, "photo")}.`;
  const cause = id ? ["It matches ", createElement("strong", {}, isolateName(label)), ". "] : "It is an ignored view. ";
  return createElement(
    "div.stack",
    {},
    createElement("p", {}, cause, consequence),
    createElement("div.photo-grid", {}, thumbnails),
  );
}

/**
 * `target` is `{id, name}`, or null for a negative example; choosing Rename sets `target.id`.
 * Resolves to the keys of the photos to replace, possibly none, or to null for Cancel.
 */
export async function resolveConflicts(conflicts, target) {
  const landmarkConflict = conflicts.find(({ id }) => id);
  const choices = {
    keep: ["button", target ? "Teach anyway" : "Ignore anyway"],
    replace: ["button.danger", "Replace"],
  };
  const hints = [createMutedText("While both are kept, the view may be unknown.")];
  if (target && landmarkConflict) {
    const verb = target.id ? "Merge" : "Rename";
    choices.merge = ["button.primary", verb];
    const names = [isolateName(landmarkConflict.label), target.id ? " into " : " to ", isolateName(target.name)];
    hints.push(createMutedText(`If it is the same thing, ${verb.toLowerCase()} `, names, "."));
  }
  const summaries = conflicts.map(createConflictSummary);
  const choice = await promptForChoice("This view is known", choices, ...summaries, ...hints);
  if (choice === null) return null;
  if (choice === "merge") await mergeIntoTarget(landmarkConflict.id, target);
  const replacedConflicts = conflicts.filter(({ id }) => choice === "replace" || (choice === "merge" && !id));
  return replacedConflicts.flatMap(({ photos }) => photos);
}

/** If `target` does not exist yet, the landmark is renamed to `target.name` instead. */
async function mergeIntoTarget(landmarkId, target) {
  const path = `/api/landmarks/${landmarkId}`;
  if (target.id) await requestJson("POST", `${path}/merge?${new URLSearchParams({ into: target.id })}`);
  else target.id = (await requestJson("PATCH", path, { body: JSON.stringify({ label: target.name }) })).id;
  await loadIndex();
}
