// The kiosk's full-screen panel for one landmark: its layout, font scaling and automatic scrolling.

import { sleep } from "./api.js";
import { createElement } from "./dom.js";

const READING_TIME_PER_LINE_MS = 3_000;
const SCROLL_OVERLAP_LINE_COUNT = 3;
const MIN_NAME_SCALE = 0.25;
const MIN_TEXT_SCALE = 0.75;
const SCALE_STEP = 0.05;
const MAX_NAME_HEIGHT_FRACTION = 0.33;

/** `photo` is a decoded image element, or null. */
export function createLandmarkPanel({ label, text }, photo) {
  const backdrop = createElement("canvas.color-backdrop", { width: 4, height: 3 });
  if (photo) {
    const context = Object.assign(backdrop.getContext("2d"), { imageSmoothingQuality: "high" });
    context.drawImage(photo, 0, 0, backdrop.width, backdrop.height);
    photo.style.setProperty("--aspect-ratio", photo.naturalWidth / photo.naturalHeight);
  }
  // Text files are often hard-wrapped, so a line of 60 or more characters is joined to the next, except to a list item.
  const unwrappedText = text.replace(/(?<=.{60})\n(?=[^\n•*-])/g, " ");
  const caption = createElement(
    "div.caption",
    { dir: "auto" },
    createElement("h1", {}, label),
    createElement("hr"),
    createElement("p", { dir: "auto" }, unwrappedText),
  );
  const photoContainer = createElement("div.photo-container", {}, photo);
  return createElement("article.landmark-panel", {}, backdrop, photoContainer, caption);
}

/** Scale down the name and then the text, until each fits or reaches its minimum scale. */
export function fitCaption(panel) {
  const [heading, paragraph] = panel.querySelectorAll("h1, p");
  const reduceScale = (property, minScale, isTooLarge) => {
    let scale = 1;
    do panel.style.setProperty(property, scale);
    while (isTooLarge() && (scale -= SCALE_STEP) >= minScale);
  };
  const maxNameHeight = MAX_NAME_HEIGHT_FRACTION * panel.querySelector(".photo-container").clientHeight;
  const isNameTooLarge = () => heading.offsetHeight > maxNameHeight || heading.scrollWidth > heading.clientWidth;
  const isTextOverflowing = () => paragraph.scrollHeight > paragraph.clientHeight + 1;
  heading.style.overflowWrap = "normal";
  reduceScale("--name-scale", MIN_NAME_SCALE, isNameTooLarge);
  heading.style.overflowWrap = "";
  paragraph.classList.remove("overflowing");
  reduceScale("--text-scale", MIN_TEXT_SCALE, isTextOverflowing);
  paragraph.classList.toggle("overflowing", isTextOverflowing());
}

/** Scroll a long text page by page, for screens without touch input. A pointer or wheel event stops it. */
export async function autoScrollText(panel) {
  const paragraph = panel.querySelector("p");
  let hasUserInteracted = false;
  paragraph.onpointerdown = paragraph.onwheel = () => (hasUserInteracted = true);
  const lineHeight = parseFloat(getComputedStyle(paragraph).lineHeight);
  while (true) {
    const lineCount = Math.max(1, Math.floor(paragraph.clientHeight / lineHeight) - SCROLL_OVERLAP_LINE_COUNT);
    await sleep(lineCount * READING_TIME_PER_LINE_MS);
    if (hasUserInteracted || !paragraph.isConnected) return;
    const isAtEnd = paragraph.scrollTop + paragraph.clientHeight >= paragraph.scrollHeight - 1;
    paragraph.scrollTo({ top: isAtEnd ? 0 : paragraph.scrollTop + lineCount * lineHeight, behavior: "smooth" });
  }
}
