// What the pages of one link keep in this browser's local storage. Each page that is loaded has a key of its own,
// so none can write over another's work.

import { textIn } from "./text.js";

const LINK_KEY = `mtloop:${location.pathname}`; // earlier versions kept one list of events here, for all pages
const WRITER_KEY = `${LINK_KEY}?writer`;

/**
 * A backup has `events` that the server has not acknowledged, and the `text` to offer back if it never takes them.
 * One of a questionnaire also has its `answers` and `step`. One with nothing but `text` waits to be discarded.
 */
export class Backups {
  key = `${LINK_KEY}#${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;

  /** `onOtherWriter` is called when the person goes on in another tab of this browser. */
  constructor(onOtherWriter) {
    addEventListener("storage", ({ key, newValue }) => key === WRITER_KEY && newValue && onOtherWriter());
  }

  /** Tells the link's other tabs that the person works here. */
  claim() {
    write(WRITER_KEY, this.key);
  }

  /** Whether it was kept. */
  save(backup) {
    return write(this.key, serialized(backup));
  }

  /** Those of other pages, open or closed, the latest first. */
  others() {
    const isOthers = (key) => key === LINK_KEY || (key.startsWith(`${LINK_KEY}#`) && key !== this.key);
    const keys = attempt(() => Object.keys(localStorage).filter(isOthers)) ?? [];
    return keys.flatMap((key) => attempt(() => read(key)) ?? []).sort((one, other) => other.time - one.time);
  }

  /** Does nothing if its page has written to it since it was read. */
  replace(other, backup) {
    if (attempt(() => localStorage.getItem(other.key)) === other.stored) write(other.key, serialized(backup));
  }
}

function read(key) {
  const stored = localStorage.getItem(key);
  const found = JSON.parse(stored);
  const backup = key === LINK_KEY && Array.isArray(found) ? { events: found, text: textIn(found), time: 0 } : found;
  return Array.isArray(backup.events) ? { ...backup, key, stored } : null;
}

function serialized({ events = [], text, answers, step }) {
  return events.length || text || answers ? JSON.stringify({ events, text, answers, step, time: Date.now() }) : null;
}

function write(key, value) {
  return attempt(() => (value === null ? localStorage.removeItem(key) : localStorage.setItem(key, value))) !== null;
}

/** Null if storage is full or switched off, or holds something else. */
function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}
