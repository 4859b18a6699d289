// The Camera tab: the live image and its recognition result.

import { getJson, requestJson, sleep } from "./api.js";
import { bindAction } from "./buttons.js";
import { createElement, getElement, isolateName, setChildren } from "./dom.js";
import { enrollNegativeView, enrollSelectedFiles, enrollView, promptForName } from "./enrollment.js";
import { showExplanation } from "./explanation.js";
import { formatPercent } from "./format.js";
import { store, subscribeToStore } from "./store.js";
import { showToast } from "./toast.js";

const POLL_INTERVAL_MS = 150;
const RETRY_DELAY_MS = 1_000;
const MIN_RUNNER_UP_SCORE = 0.1;
const UNKNOWN_LABEL = "No match";

const liveImage = getElement("live-image");
const placeholder = getElement("camera-placeholder");

function renderAnswer({ label, confidence, candidates }) {
  const isUnknown = label === null;
  const labelElement = getElement("answer-label");
  const labelText = label ?? UNKNOWN_LABEL;
  labelElement.classList.toggle("unknown", isUnknown);
  if (labelElement.textContent !== labelText) labelElement.textContent = labelText; // It is an ARIA live region.
  getElement("answer-confidence").textContent = isUnknown ? "" : formatPercent(confidence);
  getElement("confidence-bar").value = confidence;
  const runnerUp = candidates[isUnknown ? 0 : 1];
  if (runnerUp?.score >= MIN_RUNNER_UP_SCORE) {
    const prefix = isUnknown ? "Nearest: " : "Next: ";
    setChildren(getElement("runner-up"), prefix, isolateName(runnerUp.label), `, ${formatPercent(runnerUp.score)}`);
  } else {
    setChildren(getElement("runner-up"), isUnknown ? "Like nothing that was taught" : "Nothing else comes close");
  }
}

function toggleLiveImage(isVisible) {
  liveImage.hidden = !isVisible;
  placeholder.hidden = isVisible;
}

/** Only one request is in flight at a time, so a slow client gets a lower frame rate and no added latency. */
export async function pollCamera() {
  while (true) {
    const intervalElapsed = sleep(POLL_INTERVAL_MS);
    if (!document.hidden && !getElement("camera-page").hidden) {
      try {
        const snapshot = await getJson("/api/camera");
        liveImage.src = snapshot.picture;
        renderAnswer(snapshot);
        toggleLiveImage(true);
      } catch (error) {
        const cameraStatus = store.health?.parts.camera;
        placeholder.textContent = cameraStatus?.ok === false ? cameraStatus.detail : error.message;
        renderAnswer({ label: null, confidence: 0, candidates: [] });
        toggleLiveImage(false);
        await sleep(RETRY_DELAY_MS);
      }
    }
    await intervalElapsed;
  }
}

/** The burst is captured after the name is entered, so the dialog's preview tracks the live image. */
function enrollFromCamera() {
  const preview = createElement("img.preview", { src: liveImage.src, alt: "" });
  liveImage.onload = () => preview.isConnected && (preview.src = liveImage.src);
  promptForName("Teach this view", (target) => enrollView("camera", target), !liveImage.hidden && preview);
}

async function triggerShutter() {
  const { label } = await requestJson("POST", "/api/shutter");
  showToast(label ?? UNKNOWN_LABEL);
}

subscribeToStore("landmarks", (landmarks) => {
  const isEmpty = landmarks.length === 0;
  getElement("onboarding").hidden = !isEmpty;
  for (const id of ["answer-card", "shutter-button", "enroll-negative-button"]) getElement(id).hidden = isEmpty;
});
getElement("enroll-frame-button").onclick = enrollFromCamera;
getElement("enroll-files-button").onclick = enrollSelectedFiles;
bindAction(getElement("enroll-negative-button"), () => enrollNegativeView("camera"));
bindAction(getElement("explain-button"), () => showExplanation("camera"));
bindAction(getElement("shutter-button"), triggerShutter);
