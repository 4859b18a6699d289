// The entry point of the owner's page: tab navigation and the event subscription.

import { authenticateOwner } from "./access.js";
import { isTokenRejected, subscribeToEvents } from "./api.js";
import { pollCamera } from "./camera.js";
import "./device.js";
import { getElement } from "./dom.js";
import "./landmarks.js";
import { pollReviewQueue } from "./review.js";
import { loadIndex, store, updateStore } from "./store.js";
import { showErrorToast } from "./toast.js";

function showActiveTab() {
  const tabs = [...getElement("tabs").children];
  const activeTab = tabs.find(({ hash }) => hash === location.hash) ?? tabs[0];
  for (const tab of tabs) {
    tab.ariaCurrent = tab === activeTab ? "page" : null;
    getElement(`${tab.hash.slice(1)}-page`).hidden = tab !== activeTab;
  }
}

/** Both fields are needed: the digest omits the order of the photos, and a repaired index restarts at revision 1. */
const getIndexVersion = (health) => `${health?.index?.digest} ${health?.index?.revision}`;

function handleHealth(health) {
  const hasIndexChanged = health.index && getIndexVersion(health) !== getIndexVersion(store.health);
  updateStore({ health });
  if (hasIndexChanged) loadIndex().catch((error) => showErrorToast(error.message));
}

function handleDisconnect() {
  updateStore({ health: null });
  isTokenRejected("/api/owner"); // EventSource hides the HTTP status. This request locks the page on a revoked token.
}

if (await authenticateOwner()) {
  getElement("tabs").hidden = false;
  addEventListener("hashchange", showActiveTab);
  showActiveTab();
  subscribeToEvents({ onHealth: handleHealth, onDisconnect: handleDisconnect });
  pollCamera();
  pollReviewQueue();
}
