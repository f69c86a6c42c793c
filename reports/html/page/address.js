// What the reader has chosen, kept in the page's address after the #. So a reload or a link opens
// the same spot, and Back undoes a step. Parts of the page change it, and follow it.

let chosen = new URLSearchParams(location.hash.slice(1));
/** @type {(() => void)[]} */
const listeners = [];
let lastGesture = "";

function tell() {
  for (const listener of listeners) listener();
}

/** @param {string} key */
export function choice(key) {
  return chosen.get(key) ?? "";
}

/**
 * @param {Record<string, string>} changes An empty value takes its key away.
 * @param {string} gesture Changes in a row that name the same one, as in typing, are one step.
 */
export function choose(changes, gesture = "") {
  const before = String(chosen);
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") chosen.delete(key);
    else chosen.set(key, value);
  }
  if (String(chosen) === before) return;
  const goesOn = gesture !== "" && gesture === lastGesture;
  lastGesture = gesture;
  try {
    history[goesOn ? "replaceState" : "pushState"](null, "", `#${chosen}`);
  } catch (error) {
    // A viewer that shows the page in a sandbox has no address to change.
    if (!(error instanceof DOMException)) throw error;
  }
  tell();
}

/** @param {() => void} listener Called after each change. */
export function onChoice(listener) {
  listeners.push(listener);
}

addEventListener("hashchange", () => {
  chosen = new URLSearchParams(location.hash.slice(1));
  lastGesture = "";
  tell();
});

/**
 * A stretch of time, in milliseconds since the start; null if the address has none that is valid.
 * @param {string} key
 * @returns {[number, number] | null}
 */
export function chosenRange(key) {
  const [from, to] = choice(key).split("-").map(Number);
  return from < to ? [from, to] : null;
}

/** @param {[number, number] | null} range */
export function rangeText(range) {
  return range ? `${Math.floor(range[0])}-${Math.ceil(range[1])}` : "";
}
