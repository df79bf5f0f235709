// Saves the draft during typing, and requests the meter after each finished word.

import { sendRequest } from "./network.js";
import { storeDraft, removeDraft } from "./outbox.js";

const SAVE_DELAY_MS = 600;
const WORD_IDLE_MS = 1200; // A word also counts as finished after this idle time.
const RETRY_DELAY_MS = 2000;

export class DraftSaver {
  /** `onMeter` receives the meter result (null on failure) and whether it is already stale. */
  constructor(trial, getPayload, onMeter) {
    Object.assign(this, { trialId: trial.id, getPayload, onMeter });
    this.isLive = trial.feedback === "live";
    this.revision = trial.draft.revision ?? 0;
    this.displayedRevision = 0;
    this.isMeterStale = false; // An untouched page must not overwrite a newer draft.
    this.hasMeterFailed = false;
    if (this.isLive && trial.draft.words?.some(Boolean)) this.save(true);
  }

  get payload() {
    return { ...this.getPayload(), revision: this.revision };
  }

  handleChange() {
    // Revisions derive from the wall clock, so they keep increasing after a reload.
    this.revision = Math.max(this.revision + 1, Date.now());
    storeDraft(this.trialId, this.payload);
    this.saveTimer ??= setTimeout(() => this.save(), SAVE_DELAY_MS);
    clearTimeout(this.idleTimer);
    this.isMeterStale = true;
    if (this.isLive) this.idleTimer = setTimeout(() => this.handleWordFinished(), WORD_IDLE_MS);
  }

  handleWordFinished() {
    const requestsMeter = this.isLive && this.isMeterStale;
    if (requestsMeter || this.saveTimer) this.save(requestsMeter);
  }

  saveNow() {
    if (this.saveTimer) this.save();
  }

  async save(requestsMeter = false) {
    if (this.isStopped) return;
    clearTimeout(this.saveTimer);
    this.saveTimer = null;
    const payload = this.payload;
    requestsMeter ||= this.hasMeterFailed; // Whichever save comes next repeats the request.
    if (requestsMeter) this.isMeterStale = this.hasMeterFailed = false;
    const url = `/api/trials/${this.trialId}/draft/${requestsMeter ? "" : "?meter=off"}`;
    const reply = await sendRequest("PUT", url, payload);
    if (reply?.status === 200) removeDraft(this.trialId, payload.revision);
    if (this.isStopped) return;
    if (reply?.data.code === "no_trial") return location.reload(); // Erased: the page explains.
    // Replies can arrive out of order: ignore any older than the one displayed.
    if (requestsMeter && payload.revision >= this.displayedRevision) {
      this.displayedRevision = payload.revision;
      this.hasMeterFailed = !reply;
      this.onMeter(reply?.data.meter ?? null, payload.revision < this.revision);
    }
    if (!reply) this.saveTimer ??= setTimeout(() => this.save(), RETRY_DELAY_MS);
  }

  stop() {
    this.isStopped = true;
  }

  resume() {
    this.isStopped = false;
    this.save();
  }
}
