// The entry point of the kiosk page. It has no controls, and never uses the owner's stored token.

import { getJson, getPhotoUrl, getTokenFromUrl, isTokenRejected, setToken, sleep, subscribeToEvents } from "./api.js";
import { createElement, getElement, setChildren } from "./dom.js";
import { autoScrollText, createLandmarkPanel, fitCaption } from "./landmark-panel.js";

const SLIDE_PHOTO_COUNT = 3;
const SLIDE_INTERVAL_MS = 14_000;
const FADE_DURATION_MS = 1_500;
const LANDMARK_RETRY_DELAY_MS = 1_000;
const CONTENT_RETRY_DELAY_MS = 2_000;

const landmarkDisplay = getElement("landmark-display");
const slideshow = getElement("slideshow");

let currentLandmarkId = null;
let renderedContentKey = "";
let health = null;
let serverVersion = null;
let invitation = "";
let slideshowPhotoKeys = [];

async function refreshLandmark() {
  const id = currentLandmarkId;
  const landmark = id && (await getJson(`/api/landmarks/${id}`).catch(() => null));
  const photo = landmark && (await loadPhoto(landmark.photos[0]));
  if (id !== currentLandmarkId) return;
  if (id && !landmark) setTimeout(refreshLandmark, LANDMARK_RETRY_DELAY_MS);
  const contentKey = JSON.stringify(landmark && [landmark.label, landmark.text, photo?.src]);
  if (contentKey === renderedContentKey) return;
  renderedContentKey = contentKey;
  for (const previousPanel of landmarkDisplay.children) {
    previousPanel.ariaHidden = true;
    if (!landmark) previousPanel.classList.add("fading-out");
    setTimeout(() => previousPanel.remove(), FADE_DURATION_MS);
  }
  if (landmark) {
    const panel = landmarkDisplay.appendChild(createLandmarkPanel(landmark, photo));
    fitCaption(panel);
    autoScrollText(panel);
  }
}

/** Resolves to a decoded image element, or to null on failure. */
async function loadPhoto(photoKey) {
  const photo = createElement("img.framed-photo", { src: getPhotoUrl(photoKey), alt: "" });
  return photo.decode().then(
    () => photo,
    () => null,
  );
}

function renderInvitation() {
  const isReady = health && health.parts.camera?.ok !== false && health.index;
  const text = !isReady ? "Back in a moment" : health.index.landmarks ? invitation : "Coming soon";
  getElement("invitation").textContent = text;
}

async function renderSlide() {
  const photos = (await Promise.all(slideshowPhotoKeys.slice(0, SLIDE_PHOTO_COUNT).map(loadPhoto))).filter(Boolean);
  if (slideshowPhotoKeys.length && !photos.length) return;
  for (const photo of photos.length === SLIDE_PHOTO_COUNT ? [photos[1]] : photos) photo.classList.add("featured");
  setChildren(slideshow, photos);
}

async function advanceSlideshow() {
  if (slideshowPhotoKeys.length <= SLIDE_PHOTO_COUNT || currentLandmarkId || !health) return;
  slideshowPhotoKeys.push(...slideshowPhotoKeys.splice(0, SLIDE_PHOTO_COUNT));
  slideshow.classList.add("fading-out");
  await sleep(FADE_DURATION_MS);
  await renderSlide();
  slideshow.classList.remove("fading-out");
}

async function loadContent() {
  const [kioskSettings, landmarks] = await Promise.all([getJson("/api/kiosk"), getJson("/api/landmarks")]);
  invitation = kioskSettings.invitation;
  getElement("title").textContent = kioskSettings.title;
  slideshowPhotoKeys = landmarks.map(({ photos }) => photos[0]);
  renderInvitation();
  await Promise.all([renderSlide(), refreshLandmark()]);
}

/** Retries until it succeeds, or until another health event or a disconnection supersedes `triggeringHealth`. */
async function loadContentWithRetry(triggeringHealth) {
  while (health === triggeringHealth) {
    try {
      return await loadContent();
    } catch {
      await sleep(CONTENT_RETRY_DELAY_MS);
    }
  }
}

function handleState({ id }) {
  currentLandmarkId = id;
  refreshLandmark();
}

function handleHealth(newHealth) {
  serverVersion ??= newHealth.version;
  if (newHealth.version !== serverVersion) location.reload();
  health = newHealth;
  if (health.index) loadContentWithRetry(health);
  else renderInvitation();
}

/** Without the event stream the label may be stale, so the landmark is hidden. */
async function handleDisconnect() {
  currentLandmarkId = health = null;
  refreshLandmark();
  if (!(await isTokenRejected("/api/kiosk"))) return renderInvitation();
  slideshowPhotoKeys = [];
  setChildren(slideshow);
  getElement("invitation").textContent = "This screen needs the link from “landsight link --kiosk”";
}

sessionStorage.clear(); // Otherwise Back would open the owner's page with its stored token.
setToken(getTokenFromUrl());
addEventListener("hashchange", () => location.reload());
addEventListener("contextmenu", (event) => event.preventDefault());
addEventListener("resize", () => [...landmarkDisplay.children].forEach(fitCaption));
setInterval(advanceSlideshow, SLIDE_INTERVAL_MS);
subscribeToEvents({ onState: handleState, onHealth: handleHealth, onDisconnect: handleDisconnect });
