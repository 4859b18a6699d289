// The owner's token in this browser: authentication from a link, and locking every tab.

import { getJson, getTokenFromUrl, setAuthErrorHandler, setToken, sleep } from "./api.js";
import { hasUnsavedWork } from "./dialogs.js";
import { getElement } from "./dom.js";
import { updateStore } from "./store.js";
import { showErrorToast } from "./toast.js";

const TOKEN_KEY = "landsight-owner";
const NOTICE_KEY = "landsight-notice";
const INVALID_LINK_MESSAGE = "That link does not unlock this device.";
const RETRY_DELAY_MS = 1_000;

// The device's browser also shows the kiosk, so there the token lasts only until its tab closes or loads the kiosk.
const tokenStorage = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname) ? sessionStorage : localStorage;
const lockChannel = new BroadcastChannel("landsight-lock");

let isReloading = false;

/** A reload removes every image and name from the page, and closes its streams. */
function reloadPage(hash = "") {
  isReloading = true;
  history.replaceState(null, "", `/${hash}`);
  location.reload();
}

function lockTab() {
  tokenStorage.removeItem(TOKEN_KEY);
  sessionStorage.setItem(NOTICE_KEY, "This browser was locked.");
  reloadPage();
}

/** Resolves to whether the server accepts `token` as the owner's. Retries while the server is unreachable. */
async function tryToken(token) {
  setToken(token);
  while (true) {
    try {
      updateStore({ ownerSettings: await getJson("/api/owner") });
      return true;
    } catch (error) {
      if (error.isAuthError) return false;
      await sleep(RETRY_DELAY_MS);
    }
  }
}

/** Resolves to whether this browser has the owner's token. The URL's token replaces the stored one only if valid. */
export async function authenticateOwner() {
  const urlToken = getTokenFromUrl();
  const notice = sessionStorage.getItem(NOTICE_KEY);
  sessionStorage.removeItem(NOTICE_KEY);
  if (urlToken) history.replaceState(null, "", "/");
  const storedToken = tokenStorage.getItem(TOKEN_KEY);
  if (urlToken && (await tryToken(urlToken))) {
    tokenStorage.setItem(TOKEN_KEY, urlToken);
  } else if (await tryToken(storedToken)) {
    if (urlToken) showErrorToast(`${INVALID_LINK_MESSAGE} This browser keeps its earlier one.`);
  } else {
    const revocationNotice = storedToken && "The link of this browser was replaced by a new one.";
    getElement("lock-notice").textContent = (urlToken && INVALID_LINK_MESSAGE) || notice || revocationNotice;
    getElement("lock-screen").hidden = false;
    return false;
  }
  setAuthErrorHandler(() => reloadPage());
  return true;
}

lockChannel.onmessage = lockTab;
getElement("lock-button").onclick = () => {
  lockChannel.postMessage(null);
  lockTab();
};
getElement("unlock-form").onsubmit = (event) => {
  event.preventDefault();
  reloadPage(`#${new URLSearchParams({ token: event.target.link.value.trim().split("token=").pop() })}`);
};
addEventListener("pageshow", ({ persisted }) => persisted && reloadPage(location.hash));
addEventListener("hashchange", () => getTokenFromUrl() && reloadPage(location.hash));
addEventListener("beforeunload", (event) => !isReloading && hasUnsavedWork() && event.preventDefault());
