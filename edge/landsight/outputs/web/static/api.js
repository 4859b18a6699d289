// The client of the HTTP API, for the owner's page and the kiosk.

const TIMEOUT_MS = 10_000; // The server sends a ping event every 3 s.
const RECONNECT_DELAY_MS = 1_000;

let token = "";
let handleAuthError = null;

class ApiError extends Error {
  /** `status` is 0 if the server is unreachable. */
  constructor(message, status, conflicts = null) {
    super(message);
    this.conflicts = conflicts;
    this.status = status;
  }

  get isAuthError() {
    return this.status === 401 || this.status === 403;
  }
}

export const getTokenFromUrl = () => new URLSearchParams(location.hash.slice(1)).get("token");

export function setToken(value) {
  token = value ?? "";
}

/** Call `handler` whenever the server rejects the token. */
export function setAuthErrorHandler(handler) {
  handleAuthError = handler;
}

/** Resolves to `{value, changeId}`: the parsed body or null, and the id that undoes the request or null. */
export async function sendRequest(method, path, { body, signal } = {}) {
  let response;
  try {
    response = await fetch(path, {
      method,
      body,
      signal,
      headers: { Authorization: `Bearer ${encodeURIComponent(token)}` },
    });
  } catch {
    throw new ApiError("The device does not answer. Check that it is on, and on this network.", 0);
  }
  if (response.ok) {
    const value = response.status === 204 ? null : await response.json();
    return { value, changeId: response.headers.get("Landsight-Change") };
  }
  const errorBody = await response.json().catch(() => ({ error: `The device answered ${response.status}.` }));
  const error = new ApiError(errorBody.error, response.status, errorBody.conflicts);
  if (error.isAuthError) handleAuthError?.();
  throw error;
}

export const requestJson = async (method, path, options) => (await sendRequest(method, path, options)).value;

export const getJson = (path) => requestJson("GET", path, { signal: AbortSignal.timeout(TIMEOUT_MS) });

/** Resolves to true if the server rejects the token for `path`, and to false on success or any other error. */
export const isTokenRejected = (path) =>
  getJson(path).then(
    () => false,
    (error) => error.isAuthError,
  );

/** For images, downloads and EventSource, which cannot send an Authorization header. */
export const appendToken = (path) => (token ? `${path}?${new URLSearchParams({ token })}` : path);

export const getPhotoUrl = (photoKey) => appendToken(`/api/photos/${photoKey}`);

export const sleep = (durationMs) => new Promise((resolve) => setTimeout(resolve, durationMs));

/**
 * Call `handlers.onState` and `handlers.onHealth` with each event's data, and `handlers.onDisconnect` before each
 * reconnection. EventSource's built-in retry does not detect a stalled connection, and stops on an error status.
 */
export function subscribeToEvents(handlers) {
  const source = new EventSource(appendToken("/api/events"));
  let idleTimer;
  const reconnect = () => {
    clearTimeout(idleTimer);
    source.close();
    handlers.onDisconnect();
    setTimeout(subscribeToEvents, RECONNECT_DELAY_MS, handlers);
  };
  const resetIdleTimer = () => {
    clearTimeout(idleTimer);
    idleTimer = setTimeout(reconnect, TIMEOUT_MS);
  };
  const handlersByEventName = { state: handlers.onState, health: handlers.onHealth, ping: null };
  for (const [eventName, handler] of Object.entries(handlersByEventName)) {
    source.addEventListener(eventName, ({ data }) => {
      resetIdleTimer();
      handler?.(JSON.parse(data));
    });
  }
  source.onerror = reconnect;
  resetIdleTimer();
}

/** A browser reports a 413 response during an upload as a network error, so the size is checked before sending. */
export function checkUploadSize(file, limitMb) {
  if (file.size > limitMb * 2 ** 20) throw new Error(`It is over the limit of ${limitMb} MB. Choose a smaller file.`);
}
