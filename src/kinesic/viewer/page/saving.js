import { $, tell } from "./common.js";
import { ask, Unreachable } from "./server.js";

const [ASK_EVERY, PATIENCE, HOLD] = [1000, 3000, 400];
const LOST = "lost edit";

/**
 * Sends edits one by one, and keeps this tab in step with the file of corrections.
 * The page draws only what the server has saved. An edit on its way is drawn apart from that.
 */
export class Saving {
  /** Edits without an answer, in the order in which they were made. */
  waiting = [];
  queue = Promise.resolve();
  sent = 0;
  /** Why the server cannot be reached, and why the last edit was not saved. */
  trouble = null;
  failure = sessionStorage.getItem(LOST);

  /** `on` has `changed(saved)`, `done(answer)`, `restarted()` and `refresh()`. */
  constructor(about, on) {
    Object.assign(this, { file: about.file, saved: about.saved, on });
    sessionStorage.removeItem(LOST);
    addEventListener("beforeunload", (event) => this.waiting.length && event.preventDefault());
    this.show();
    setTimeout(() => this.watch(), ASK_EVERY);
  }

  send(action, fields = {}) {
    this.release();
    this.waiting.push((this.held = { action, fields }));
    this.release();
  }

  /** A move that waits a moment, so that a run of nudges is one edit. */
  hold(fields) {
    const isSame = ["person", "index", "joint"].every((key) => this.held?.fields[key] === fields[key]);
    if (isSame) this.held.fields = fields;
    else {
      this.release();
      this.waiting.push((this.held = { action: "move", fields }));
    }
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.release(), HOLD);
    this.show();
  }

  release() {
    const edit = this.held;
    this.held = null;
    if (edit) this.queue = this.queue.then(() => this.deliver(edit));
    this.show();
  }

  async deliver(edit) {
    if (!this.waiting.includes(edit)) return;
    this.sent++;
    try {
      const answer = await (await ask(edit.action, { ...edit.fields, revision: this.saved.revision })).json();
      this.trouble = this.failure = null;
      // It is saved. If its result cannot be fetched now, the next look at the server does that.
      await this.adopt(answer.saved).catch(() => {});
      this.waiting.shift();
      this.on.done(answer, this.waiting.length === 0);
    } catch (error) {
      // Later edits were made on top of this one.
      const lost = this.waiting.length > 1 ? `the last ${this.waiting.length} edits` : "the last edit";
      this.trouble = error instanceof Unreachable ? error.message : null;
      this.failure = this.trouble ? `Not saved: ${lost}.` : `Not saved${this.waiting.length > 1 ? ` (${lost})` : ""}: ${error.message}.`;
      this.waiting = [];
      this.held = null;
      tell("");
    }
    this.show();
  }

  async watch() {
    const { sent } = this;
    const wasBusy = this.waiting.length > 0;
    try {
      const saved = await (await ask("saved", null, AbortSignal.timeout(PATIENCE))).json();
      this.trouble = null;
      // An answer that crossed an edit of our own may be from before it.
      if (!wasBusy && !this.waiting.length && sent === this.sent) await this.catchUp(saved);
    } catch (error) {
      this.trouble = error.message;
    }
    this.show();
    setTimeout(() => this.watch(), ASK_EVERY);
  }

  async catchUp(saved) {
    if (saved.run !== this.saved.run) {
      if (this.failure) sessionStorage.setItem(LOST, this.failure);
      this.on.restarted();
    } else if (saved.revision !== this.saved.revision) {
      await this.adopt(saved);
      tell(saved.undo ? `The corrections have changed. The last is now: ${saved.undo}` : "The corrections have all been undone");
    }
  }

  async adopt(saved) {
    await this.on.changed(saved);
    this.saved = saved;
  }

  show() {
    const { waiting, trouble, failure, saved } = this;
    const count = `${saved.edits} ${saved.edits > 1 ? "corrections" : "correction"} saved in ${this.file}`;
    const busy = trouble ? "Not saved yet:" : waiting[0]?.action === "follow" ? "Following…" : "Saving…";
    const text = [waiting.length ? busy : failure, trouble].filter(Boolean).join(" ") || (saved.edits ? count : "");
    const className = trouble || (failure && !waiting.length) ? "error" : waiting.length ? "waiting" : "";
    if ($("status").textContent === text && this.shown === saved) return;
    this.shown = saved;
    Object.assign($("status"), { textContent: text, title: text, className });
    for (const name of ["undo", "redo"]) {
      Object.assign($(name), { disabled: !saved[name], title: saved[name] ?? "" });
    }
    this.on.refresh();
  }
}
