// The state that the owner's tabs share: the latest data from the server.

import { getJson } from "./api.js";

export const store = { ownerSettings: null, health: null, landmarks: null, negativePhotoKeys: [] };

const storeEvents = new EventTarget();
let latestLoadId = 0;

/** Call `listener(store[key])` after each update of `key`. */
export const subscribeToStore = (key, listener) => storeEvents.addEventListener(key, () => listener(store[key]));

export function updateStore(values) {
  Object.assign(store, values);
  for (const key in values) storeEvents.dispatchEvent(new Event(key));
}

export const findLandmark = (id) => store.landmarks?.find((landmark) => landmark.id === id);

const normalizeName = (name) => name.normalize("NFC").toUpperCase().replaceAll("’", "'").trim().replace(/\s+/g, " ");

/** The landmark called `name`, or else one whose name differs only in letter case, apostrophes or whitespace. */
export function findLandmarkByName(name, excludedId = null) {
  const matches = (store.landmarks ?? []).filter(
    ({ id, label }) => id !== excludedId && normalizeName(label) === normalizeName(name),
  );
  return matches.find(({ label }) => label === name.trim()) ?? matches[0];
}

export async function loadIndex() {
  const loadId = ++latestLoadId;
  const [landmarks, negativePhotoKeys] = await Promise.all([getJson("/api/landmarks"), getJson("/api/ignored")]);
  if (loadId === latestLoadId) updateStore({ landmarks, negativePhotoKeys });
}
