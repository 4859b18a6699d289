// The Landmarks tab: the landmarks and the negative examples.

import { createElement, createMutedText, getElement, setChildren } from "./dom.js";
import { createDeletablePhoto, createThumbnail, openLandmarkEditor } from "./editor.js";
import { enrollSelectedFiles } from "./enrollment.js";
import { formatCount } from "./format.js";
import { store, subscribeToStore } from "./store.js";

const PAGE_SIZE = 60;

let maxTileCount = PAGE_SIZE;

const normalizeForSearch = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function createLandmarkTile(landmark) {
  const caption = createElement(
    "div",
    {},
    createElement("h3", { dir: "auto" }, landmark.label),
    createMutedText(formatCount(landmark.photos.length, "photo")),
  );
  const thumbnail = createThumbnail(landmark.photos[0]);
  return createElement("button.tile", { onclick: () => openLandmarkEditor(landmark) }, thumbnail, caption);
}

function renderLandmarks() {
  const { landmarks } = store;
  const isEmpty = landmarks.length === 0;
  const query = normalizeForSearch(getElement("landmark-search").value.trim());
  const matches = landmarks.filter(({ label }) => normalizeForSearch(label).includes(query));
  const tiles = matches.slice(0, maxTileCount).map(createLandmarkTile);
  const placeholderText = isEmpty ? "Add photos here, or teach what the camera sees." : "No name matches.";
  getElement("landmark-count").textContent = isEmpty ? "No landmarks yet" : formatCount(landmarks.length, "landmark");
  getElement("landmark-search").hidden = isEmpty;
  getElement("more-landmarks-button").hidden = matches.length <= maxTileCount;
  setChildren(getElement("landmark-list"), tiles.length ? tiles : createElement("p.card.muted", {}, placeholderText));
}

function renderNameSuggestions(landmarks) {
  const options = landmarks.map(({ label }) => createElement("option", { value: label }));
  setChildren(getElement("landmark-names"), options);
}

function renderNegativeExamples(photoKeys) {
  const photos = photoKeys.map((photoKey) => createDeletablePhoto(photoKey, "The view can then be named again."));
  getElement("negative-examples").hidden = !photos.length;
  setChildren(getElement("negative-example-list"), photos);
}

subscribeToStore("landmarks", renderLandmarks);
subscribeToStore("landmarks", renderNameSuggestions);
subscribeToStore("negativePhotoKeys", renderNegativeExamples);
getElement("landmark-search").oninput = renderLandmarks;
getElement("add-landmark-button").onclick = enrollSelectedFiles;
getElement("more-landmarks-button").onclick = () => {
  maxTileCount += PAGE_SIZE;
  renderLandmarks();
};
