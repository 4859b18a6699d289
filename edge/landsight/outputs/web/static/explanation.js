// The dialog that shows the evidence for a recognition result.

import { requestJson } from "./api.js";
import { openDialog } from "./dialogs.js";
import { createElement, createMutedText, isolateName } from "./dom.js";
import { formatPercent } from "./format.js";

const createCandidateRow = ({ label, score }) =>
  createElement("li.space-between", {}, isolateName(label), createElement("strong", {}, formatPercent(score)));

/** `viewId` is "camera" or the id of a review item. */
export async function showExplanation(viewId) {
  const explanation = await requestJson("POST", `/api/explain?${new URLSearchParams({ view: viewId })}`);
  const { label, candidates } = explanation;
  const caption = candidates.length
    ? "The view, beside the taught photo that is most like it. Lines join details that agree."
    : "There is nothing to compare it with: the view is blank, or nothing is taught yet.";
  openDialog(
    label === null ? "Why no match?" : `Why ${label}?`,
    createElement("img.preview", { src: explanation.picture, alt: "The view beside its best match" }),
    createMutedText(caption),
    createElement("ul.divided-list", {}, candidates.map(createCandidateRow)),
  );
}
