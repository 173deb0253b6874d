// Numbers events and brings them to the server, which owns the log: of two events with one number, it takes the first.
// Typing leaves this browser's storage only when the server has it, or when the person discards it.

import { Backups } from "./backups.js";
import { Refused, batchOf, call, insist, sendUnanswered } from "./connection.js";

const SEND_AFTER_MS = 1000;
const CHECK_PATIENCE_MS = 2000;
const REFILL_PATIENCE_MS = 70_000; // a little over the server's
const OTHER_WRITER = "This link has been used in another window.";

const isTyping = ({ kind }) => ["edit", "undo", "redo", "submit"].includes(kind);

export class Log {
  #backups = new Backups(() => this.#stop(new Refused(OTHER_WRITER)));
  #own = { events: [] }; // this page's backup
  #draft = null; // the backup from which the current questionnaire was filled in
  #next = 0;
  #step = 0;
  #sending = null;
  #timer = null;
  #stopping = new AbortController();
  #isDeadLink = false;
  isOnline = true;
  isKept = true; // whether storage has taken this page's backup

  /** `onChange` is called when `isOnline`, `isKept` or `unsaved()` may have changed. */
  constructor(onChange) {
    this.onChange = onChange;
    document.addEventListener("visibilitychange", () => document.hidden && this.sendBeforeClosing());
    addEventListener("beforeunload", (event) => !this.isKept && this.#own.text && event.preventDefault());
  }

  /** Aborted, with a Refused as its reason, once this page may log no more. */
  get stopped() {
    return this.#stopping.signal;
  }

  /** The number that this page would give to its next event. */
  get next() {
    return this.#next;
  }

  /** The answers that an earlier page was given to the current questionnaire, and did not send. */
  get draft() {
    return this.#draft?.answers ?? {};
  }

  add(kind, ms, data = {}) {
    const event = { number: this.#next++, step: this.#step, ms: Math.round(ms * 10) / 10, kind, ...data };
    if (this.stopped.aborted) return event;
    if (kind === "start" || kind === "submit") this.#backups.claim();
    this.#own.events.push(event);
    this.#save();
    this.#timer ??= setTimeout(() => {
      this.#timer = null;
      this.#flush();
    }, SEND_AFTER_MS);
    return event;
  }

  /** The field's text after the last event. */
  keepText(text) {
    if (!this.stopped.aborted) this.#save({ ...this.#own, text });
  }

  /** A questionnaire as it stands, and the text that is typed in it. */
  keepAnswers(answers, text) {
    if (this.stopped.aborted) return;
    this.#backups.claim();
    this.#save({ ...this.#own, answers, text, step: this.#step });
    if (this.#draft && this.isKept) this.#backups.replace(this.#draft, {});
  }

  /** The current step, once the server has taken or refused every event in this browser. */
  async state() {
    await this.#flush();
    this.stopped.throwIfAborted();
    try {
      for (const other of this.#undelivered()) await this.#deliver(other);
      const state = await this.#insist("state");
      this.stopped.throwIfAborted();
      [this.#next, this.#step] = [state.next_event, state.step];
      this.#draft = this.#backups.others().find(({ answers, step }) => answers && step === state.step);
      this.onChange();
      return state;
    } catch (error) {
      if (error instanceof Refused) this.#stop(error);
      throw error;
    }
  }

  /** Whether another page is known to have logged something since `state`. */
  async isBehind() {
    const state = await call("state", undefined, CHECK_PATIENCE_MS).catch(() => null);
    return state?.next_event > this.#next || this.#undelivered().length > 0;
  }

  /** One try. The unsent events travel with the request, which saves a round trip. */
  async refill(request) {
    if (batchOf(this.#own.events).length < this.#own.events.length) await this.#flush();
    return call("refill", { request, events: batchOf(this.#own.events) }, REFILL_PATIENCE_MS);
  }

  /** The backup stays, since no answer comes. To send an event twice does no harm. */
  sendBeforeClosing() {
    sendUnanswered(this.#own.events);
  }

  /** The typing that will not reach the server, each with a way to forget it. */
  unsaved() {
    const isPassedOver = ({ key, step }) => !this.stopped.aborted && step <= this.#step && key && key !== this.#draft?.key;
    const isUnsaved = (backup) =>
      this.#isDeadLink
        ? backup.answers || !backup.events.length || backup.events.some(isTyping)
        : !backup.events.length && (!backup.answers || isPassedOver(backup));
    const discard = (backup) => {
      if (backup.key) this.#backups.replace(backup, {});
      else this.#save({ events: [] });
      this.onChange();
    };
    const backups = [this.#own, ...this.#backups.others()].filter((backup) => backup.text?.trim() && isUnsaved(backup));
    return backups.map((backup) => ({ text: backup.text, time: backup.time, discard: () => discard(backup) }));
  }

  /** Those with typing come first, so that a page which was only closed does not take their numbers. */
  #undelivered() {
    const others = this.#backups.others().filter(({ events }) => events.length);
    return others.sort((one, other) => other.events.some(isTyping) - one.events.some(isTyping));
  }

  async #deliver(other) {
    const events = [...other.events];
    const isLost = await this.#send(events).then(
      () => false,
      (refusal) => this.#losesTyping(events, refusal),
    );
    this.#backups.replace(other, isLost ? { text: other.text } : {});
  }

  /** Resolves when this page has no event left, or has stopped. */
  #flush() {
    this.#sending ??= this.#sendOwn().finally(() => (this.#sending = null));
    return this.#sending;
  }

  async #sendOwn() {
    const { events } = this.#own;
    try {
      await this.#send(events, () => this.#save(events.some(isTyping) ? this.#own : { events }));
    } catch (refusal) {
      this.#stop(refusal);
      const isLost = await this.#losesTyping(events, refusal).catch(() => null);
      if (isLost !== null) this.#save({ events: [], text: isLost ? this.#own.text : undefined });
      this.onChange();
    }
  }

  /** Takes from `events` those that the server acknowledges. */
  async #send(events, onAcknowledged) {
    while (events.length) {
      const batch = batchOf(events);
      await this.#insist("events", { events: batch });
      events.splice(0, batch.length);
      onAcknowledged?.();
    }
  }

  /**
   * The server may have the typing already, and object only to what followed it.
   * A dead link is thrown again: a server on the wrong database must not cost the events.
   */
  async #losesTyping(events, refusal) {
    if (refusal.isDeadLink) throw refusal;
    return this.#send(events.slice(0, events.findLastIndex(isTyping) + 1)).then(
      () => false,
      () => true,
    );
  }

  #insist(route, body) {
    return insist(route, body, (isOnline) => {
      if (this.isOnline !== (this.isOnline = isOnline)) this.onChange();
    });
  }

  #stop(refusal) {
    this.#isDeadLink ||= refusal.isDeadLink;
    this.#stopping.abort(refusal);
    this.onChange();
  }

  #save(backup = this.#own) {
    this.#own = backup;
    if (this.isKept !== (this.isKept = this.#backups.save(backup))) this.onChange();
  }
}
