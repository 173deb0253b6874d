// Requests to the study's server.

const LINK = location.origin + location.pathname;
const RETRY_AFTER_MS = 1000;
const GIVE_UP_AFTER_MS = 15_000;
const SUGGESTION_PATIENCE_MS = 6000; // a little over the server's
const SUGGESTIONS_UNDER_WAY = 2; // a browser has six connections to a server, and events need one
const EVENTS_AT_ONCE = 200;
const BYTES_AT_ONCE = 60_000; // a page that is closing may send 64 KiB

/** The server will never take this request, so trying again is of no use. */
export class Refused extends Error {
  get isDeadLink() {
    return this.cause === 404;
  }
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** As many of the first events as go in one request. */
export function batchOf(events) {
  const encoder = new TextEncoder();
  let size = 0;
  const fits = (event, index) => (size += encoder.encode(JSON.stringify(event)).length + 1) <= BYTES_AT_ONCE || !index;
  return events.slice(0, EVENTS_AT_ONCE).filter(fits);
}

/** One try. */
export async function call(route, body, patience, ...signals) {
  const sending = body && { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const timeout = AbortSignal.timeout(patience);
  const signal = signals.length ? AbortSignal.any([timeout, ...signals]) : timeout;
  const response = await fetch(`${LINK}/${route}`, { ...sending, signal });
  if (response.ok) return response.json();
  // A proxy that has lost its server may say 404 too.
  if ([404, 409, 413, 422].includes(response.status) && response.headers.has("Mtloop-Refusal")) {
    throw new Refused(await response.text(), { cause: response.status });
  }
  throw new Error(`Status ${response.status}`);
}

/** Asks for suggestions. The server soon answers one that is superseded, which keeps its connection for the next. */
export function suggester(step) {
  const latest = [];
  return (left, right) => {
    if (latest.push(new AbortController()) > SUGGESTIONS_UNDER_WAY) latest.shift().abort();
    return call("suggest", { step, left, right, order: Date.now() }, SUGGESTION_PATIENCE_MS, latest.at(-1).signal);
  };
}

/** Tries until the server answers or refuses. `onTry` hears each time whether it was reached. */
export async function insist(route, body, onTry) {
  for (;;) {
    const answer = await call(route, body, GIVE_UP_AFTER_MS).catch((error) => (error instanceof Refused ? error : null));
    onTry(answer !== null);
    if (answer instanceof Refused) throw answer;
    if (answer) return answer;
    await sleep(RETRY_AFTER_MS);
  }
}

/** The request outlives the page, and nobody hears its answer. */
export function sendUnanswered(events) {
  if (events.length) navigator.sendBeacon(`${LINK}/events`, JSON.stringify({ events: batchOf(events) }));
}
