// The Review tab: recent frames whose answer was unknown or had low confidence.

import { appendToken, getJson, requestJson, sleep } from "./api.js";
import { createButton } from "./buttons.js";
import { createElement, createMutedText, getElement, isolateName, setChildren } from "./dom.js";
import { createTarget, enrollNegativeView, enrollView, promptForName } from "./enrollment.js";
import { showExplanation } from "./explanation.js";
import { formatPercent, formatTime } from "./format.js";
import { store, subscribeToStore } from "./store.js";

const POLL_INTERVAL_MS = 2_000;
const MIN_SUGGESTION_SCORE = 0.2;

let renderedItemIds = null;

/** The label must still exist: after a rename, enrolling under the old name would create a second landmark. */
const isSuggestible = (candidate) =>
  candidate?.score >= MIN_SUGGESTION_SCORE && store.landmarks?.some(({ label }) => label === candidate.label);

function createReviewTile({ id, time, label, candidates: [topCandidate] }) {
  const path = `/api/recent/${id}`;
  const src = appendToken(path);
  const enrollItem = (target) => enrollView(id, target).finally(refreshReviewQueue);
  const promptAndEnroll = () =>
    promptForName("Teach this view", enrollItem, createElement("img.preview", { src, alt: "" }));
  const suggestion = isSuggestible(topCandidate) && topCandidate;
  const title = suggestion ? [isolateName(suggestion.label), `? ${formatPercent(suggestion.score)}`] : "Unknown";
  const subtitle = label === null ? formatTime(time) : `Named, ${formatTime(time)}`;
  const enrollButtons = suggestion
    ? [
        createButton("button.primary", "Yes, teach it", () => enrollItem(createTarget(suggestion.label))),
        createButton("button", "Other name…", promptAndEnroll),
      ]
    : [createButton("button.primary", "Teach…", promptAndEnroll)];
  const linkButtons = [
    createButton("button.link", "Why?", () => showExplanation(id)),
    createButton("button.link", "Always ignore", () => enrollNegativeView(id).then(refreshReviewQueue)),
    createButton("button.link", "Dismiss", () => requestJson("DELETE", path).then(refreshReviewQueue)),
  ];
  const details = createElement(
    "div.stack",
    {},
    createElement("div.space-between", {}, createElement("h3", {}, title), createMutedText(subtitle)),
    createElement("div.button-group", {}, enrollButtons),
    createElement("div.space-between.link-row", {}, linkButtons),
  );
  return createElement("article.tile", {}, createElement("img", { src, alt: "A recent view" }), details);
}

async function refreshReviewQueue() {
  const items = await getJson("/api/recent");
  getElement("review-count").hidden = !items.length;
  getElement("review-count").textContent = items.length;
  const itemIds = items.map(({ id }) => id).join();
  if (itemIds === renderedItemIds) return;
  renderedItemIds = itemIds;
  // Oldest first, so that a new item does not shift the tile that the user is about to tap.
  const tiles = items.reverse().map(createReviewTile);
  const content = tiles.length ? tiles : createElement("p.card.muted", {}, "Nothing to review.");
  setChildren(getElement("review-list"), content);
}

export async function pollReviewQueue() {
  while (true) {
    if (!document.hidden) await refreshReviewQueue().catch(() => null); // The health indicator shows connection errors.
    await sleep(POLL_INTERVAL_MS);
  }
}

subscribeToStore("landmarks", () => (renderedItemIds = null));
