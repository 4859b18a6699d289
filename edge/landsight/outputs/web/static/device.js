// The Device tab: health, the leave-one-out check, backup and import.

import { appendToken, checkUploadSize, requestJson } from "./api.js";
import { bindAction } from "./buttons.js";
import { openFormDialog } from "./dialogs.js";
import { createElement, createMutedText, getElement, isolateName, selectFiles, setChildren } from "./dom.js";
import { formatCount, formatPercent } from "./format.js";
import { showNotes } from "./history.js";
import { loadIndex, store, subscribeToStore } from "./store.js";

/** Any other component is listed only while it has an error. */
const COMPONENT_DISPLAY_NAMES = {
  camera: "Camera",
  index: "Index",
  mqtt: "MQTT broker",
  web: "Web page",
  screen: "Screen",
};
const MAX_ROW_COUNT = 15;

function createComponentRow([name, { ok, detail }]) {
  const selector = ok ? "strong.status-indicator" : "strong.status-indicator.has-error";
  const heading = createElement(selector, {}, COMPONENT_DISPLAY_NAMES[name] ?? name);
  return createElement("li", {}, heading, createMutedText(detail || "Working."));
}

/** `health` is null while the event stream is disconnected. */
function renderHealth(health) {
  const indicator = getElement("health-indicator");
  indicator.hidden = false;
  indicator.classList.toggle("has-error", !health?.ok);
  indicator.textContent = !health ? "Reconnecting…" : health.ok ? "All is well" : "Needs attention";
  const components = Object.entries(health?.parts ?? { Device: { ok: false, detail: "It does not answer." } });
  const rows = components.filter(([name, { ok }]) => name in COMPONENT_DISPLAY_NAMES || !ok).map(createComponentRow);
  setChildren(getElement("component-list"), rows);
  if (!health) return;
  const { device, version, index } = health;
  const indexDetails = index ? [`${index.profile} profile`, `index revision ${index.revision} (${index.digest})`] : [];
  getElement("device-name").textContent = device;
  getElement("device-details").textContent = [`Landsight ${version}`, ...indexDetails].join(" · ");
}

const createStatistic = (count, totalCount, caption) =>
  createMutedText(createElement("strong", {}, totalCount ? formatPercent(count / totalCount) : "–"), caption);

const createReportRow = (subject, note) =>
  createElement("li.space-between", {}, createElement("span", {}, subject), createElement("span.muted", {}, note));

const createConfusionRow = ({ label, taken_for: predictedLabel, photos: photoCount }) =>
  createReportRow([isolateName(label), " taken for ", isolateName(predictedLabel)], formatCount(photoCount, "photo"));

const createWeakLandmarkRow = ({ label, named: correctCount, photos: photoCount }) =>
  createReportRow(label, photoCount === 1 ? "only one photo" : `${correctCount} of ${photoCount} named`);

function createReportSection(title, rows) {
  if (!rows.length) return null;
  const omittedCount = rows.length - MAX_ROW_COUNT;
  const overflowRow = omittedCount > 0 && createElement("li.muted", {}, `and ${omittedCount} more`);
  const list = createElement("ul.divided-list", {}, rows.slice(0, MAX_ROW_COUNT), overflowRow);
  return createElement("div.stack", {}, createElement("h3", {}, title), list);
}

function renderCheckReport({ photos: photoCount, testable: testableCount, at_default: outcome, confusions, weak }) {
  const container = getElement("check-result");
  if (!photoCount) return setChildren(container, createElement("p", {}, "Nothing is taught yet."));
  const statistics = [
    createStatistic(outcome.named, testableCount, "named"),
    createStatistic(outcome.misnamed, testableCount, "misnamed"),
    createStatistic(outcome.false, photoCount, "named if untaught"),
  ];
  setChildren(
    container,
    createElement("div.statistics", {}, statistics),
    !testableCount && createMutedText("Every landmark has one photo, so none can be left out."),
    createReportSection("Confused pairs", confusions.map(createConfusionRow)),
    createReportSection("In need of more photos", weak.map(createWeakLandmarkRow)),
  );
}

function openImportDialog([file]) {
  const restoreCheckbox = createElement("input", { type: "checkbox" });
  const importFile = async () => {
    checkUploadSize(file, store.ownerSettings.max_index_mb);
    const path = `/api/import?restore=${restoreCheckbox.checked}`;
    const { summary, notes } = await requestJson("POST", path, { body: file });
    await loadIndex();
    showNotes("Imported", summary, notes);
  };
  const restoreField = createElement("label.checkbox", {}, restoreCheckbox, "Also bring back what was deleted here");
  openFormDialog(`Import ${file.name}`, "Import", importFile, restoreField);
}

subscribeToStore("health", renderHealth);
subscribeToStore("ownerSettings", ({ kiosk_token: kioskToken }) => {
  getElement("backup-link").href = appendToken("/api/backup");
  getElement("kiosk-link").href = `/kiosk#token=${kioskToken}`;
});
subscribeToStore("landmarks", (landmarks) => {
  getElement("backup-link").hidden = !landmarks.length;
  setChildren(getElement("check-result"));
});
bindAction(getElement("check-button"), async () => renderCheckReport(await requestJson("GET", "/api/check")));
getElement("import-button").onclick = () => selectFiles({}, openImportDialog);
