// Numbers events, and keeps them in this browser's storage until the server has acknowledged them.

const SEND_AFTER_MS = 1000;
const RETRY_AFTER_MS = 1000;
const GIVE_UP_AFTER_MS = 15_000;
const REFILL_PATIENCE_MS = 70_000; // a little over the server's
const EVENTS_AT_ONCE = 200;
const CHARACTERS_AT_ONCE = 200_000;

/** The server will never take these events, so trying again is of no use. */
export class Refused extends Error {}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Log {
  #link = location.pathname;
  #key = `mtloop:${location.pathname}`;
  #unsent = [];
  #next = 0;
  #step = 0;
  #sending = null;
  #timer = null;
  #stopped = false;

  constructor({ onConnection, onRefused }) {
    Object.assign(this, { onConnection, onRefused });
    try {
      this.#unsent = JSON.parse(localStorage.getItem(this.#key)) ?? [];
    } catch {
      // Storage is switched off. Events are then kept in memory alone.
    }
  }

  add(kind, ms, data = {}) {
    const event = { number: this.#next++, step: this.#step, ms: Math.round(ms * 10) / 10, kind, ...data };
    this.#unsent.push(event);
    this.#save();
    this.#timer ??= setTimeout(() => {
      this.#timer = null;
      this.flush().catch(() => {}); // onRefused has been told
    }, SEND_AFTER_MS);
    return event;
  }

  /** The current step, once the server has every event. */
  async state() {
    await this.flush();
    const state = await this.#insist("state");
    [this.#next, this.#step] = [state.next_event, state.step];
    return state;
  }

  /** One try. The unsent events travel with the request, which saves a round trip. */
  async refill(request) {
    if (this.#batch().length < this.#unsent.length) await this.flush();
    return this.#call("refill", { request, events: this.#batch() }, REFILL_PATIENCE_MS);
  }

  flush() {
    this.#sending ??= this.#sendAll().finally(() => (this.#sending = null));
    return this.#sending;
  }

  async #sendAll() {
    while (this.#unsent.length) {
      const events = this.#batch();
      await this.#insist("events", { events });
      this.#unsent.splice(0, events.length);
      this.#save();
    }
  }

  #batch() {
    let size = 0;
    const fits = (event, index) => (size += JSON.stringify(event).length) <= CHARACTERS_AT_ONCE || index === 0;
    return this.#unsent.slice(0, EVENTS_AT_ONCE).filter(fits);
  }

  async #insist(route, body) {
    for (;;) {
      try {
        const answer = await this.#call(route, body, GIVE_UP_AFTER_MS);
        this.onConnection(true);
        return answer;
      } catch (error) {
        if (error instanceof Refused) throw this.#stop(error);
        this.onConnection(false);
        await sleep(RETRY_AFTER_MS);
      }
    }
  }

  async #call(route, body, patience) {
    const sending = body && { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
    const response = await fetch(`${this.#link}/${route}`, { ...sending, signal: AbortSignal.timeout(patience) });
    if (response.ok) return response.json();
    // A proxy that has lost its server may say 404 too.
    if ([404, 409, 413, 422].includes(response.status) && response.headers.has("Mtloop-Refusal")) {
      throw new Refused(await response.text(), { cause: response.status });
    }
    throw new Error(`Status ${response.status}`);
  }

  #stop(error) {
    if (!this.#stopped) {
      if (error.cause !== 404) this.#unsent = []; // a server on the wrong database must not cost the events
      this.#save();
      this.#stopped = true;
      this.onRefused(error.message);
    }
    return error;
  }

  #save() {
    if (this.#stopped) return;
    try {
      if (this.#unsent.length) localStorage.setItem(this.#key, JSON.stringify(this.#unsent));
      else localStorage.removeItem(this.#key);
    } catch {
      // Storage is full or switched off. An older copy that stays is sent again harmlessly.
    }
  }
}
