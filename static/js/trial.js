// Runs one trial, from the first paint of its prompts until the server has stored the response.

import { announce } from "./announcer.js";
import { Clock } from "./clock.js";
import { cancelEvent, endCooldown, startCooldown } from "./cooldown.js";
import { DraftSaver } from "./drafts.js";
import { BoxesWidget } from "./widgets/boxes.js";
import { IdeasWidget } from "./widgets/ideas.js";
import { drawMeter, markMeterStale } from "./meter.js";
import { submitResponse } from "./outbox.js";
import { startTelemetry } from "./telemetry.js";

const form = document.querySelector("#trial");
const prompts = form.querySelector("#prompts");
const message = form.querySelector("#message");
const submitButton = form.querySelector("#submit");
const widget = new { boxes: BoxesWidget, ideas: IdeasWidget }[form.dataset.input]();
// The newest tab takes over a trial; otherwise an older tab could submit stale words on expiry.
const tabChannel = new BroadcastChannel("bisociate-trial");
const isLocked = () => form.dataset.state !== "open";

// A disabled or read-only box, or a tapped button taking the focus, would close a phone's keyboard.
form.addEventListener("beforeinput", (event) => isLocked() && event.preventDefault());
form.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
form.addEventListener("click", (event) => isLocked() && event.target.closest("button") && cancelEvent(event), { capture: true });
form.addEventListener("submit", (event) => event.preventDefault());

function setState(state) {
  endCooldown();
  form.dataset.state = state;
  for (const control of form.querySelectorAll("input, button")) control.ariaDisabled = isLocked();
}

/** Show the message in the page's `data-` attribute `name`, or clear it. */
export function showMessage(name) {
  message.textContent = message.dataset[name] ?? "";
}

/** Reset the form. Call it within a click event, or a phone will not open its keyboard. */
export function clearTrial() {
  setState("loading");
  prompts.replaceChildren();
  showMessage();
  announce("");
  drawMeter(null);
  widget.clear();
}

/**
 * Run `trial`, of which `usedMs` elapsed before this page loaded. Resolve to its outcome.
 * If its prompts `wereDelayed`, a draft is sent at once, from which the server corrects the deadline.
 */
export function runTrial(trial, usedMs, wereDelayed) {
  return new Promise((resolve) => {
    const runner = new TrialRunner(trial, usedMs, resolve);
    if (wereDelayed && trial.seconds) runner.draftSaver.save();
  });
}

class TrialRunner {
  constructor(trial, usedMs, resolve) {
    Object.assign(this, { trial, resolve, listeners: new AbortController() });
    const createListItem = (textContent) => Object.assign(document.createElement("li"), { textContent });
    prompts.replaceChildren(...trial.prompts.map(createListItem));
    widget.load(trial);
    setState("open");
    startCooldown();
    this.clock = new Clock(trial.seconds, usedMs, () => this.submit());
    this.getTelemetry = startTelemetry(form, this.clock, trial.draft, this.listeners.signal);
    this.draftSaver = new DraftSaver(trial, () => this.getPayload(false), this.showMeter.bind(this));
    this.addListeners();
    tabChannel.postMessage(trial.id);
  }

  addListeners() {
    const addListener = (target, name, handler) =>
      target.addEventListener(name, (event) => isLocked() || handler(event), this.listeners);
    addListener(form, "input", (event) => this.handleInput(event));
    addListener(form, "change", () => this.draftSaver.handleWordFinished());
    addListener(form, "keydown", (event) => this.handleKeydown(event));
    addListener(form, "click", ({ target }) => target.matches("[data-advance]") && this.advance());
    addListener(form, "submit", ({ submitter }) => this.confirmSubmit(submitter?.formNoValidate));
    addListener(document, "visibilitychange", () => (document.hidden ? this.draftSaver.saveNow() : this.clock.tick()));
    addListener(tabChannel, "message", ({ data }) => data === this.trial.id && this.end({ hasMoved: true }));
  }

  getPayload(isFinal) {
    return { ...widget.payload, ...this.getTelemetry(isFinal) };
  }

  handleInput({ target }) {
    widget.handleInput(target, this.clock.elapsedMs);
    this.wasTyped = true;
    this.wasWarned = false;
    showMessage();
    markMeterStale();
    this.draftSaver.handleChange();
  }

  handleKeydown(event) {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    // Enter may select an input method's candidate. Safari signals that only by key code 229.
    const isComposing = event.isComposing || event.keyCode === 229;
    event.preventDefault();
    if (isComposing || this.advance(event.target)) return;
    // With a live meter, show the last word's result before submitting.
    if (this.draftSaver.isLive) submitButton.focus();
    else submitButton.click();
  }

  advance(field) {
    const hasMoved = widget.advance(field, this.clock.elapsedMs);
    this.draftSaver.handleWordFinished();
    return hasMoved;
  }

  showMeter(result, isStale) {
    drawMeter(result);
    if (isStale) markMeterStale();
    else if (result) widget.showWordStatuses(result.boxes);
  }

  /** Submit, after one warning about blank boxes if the page defines it and not `isExplicit`. */
  confirmSubmit(isExplicit) {
    if (isExplicit || this.wasWarned || !widget.hasBlanks || !message.dataset.blank) return this.submit();
    this.wasWarned = true;
    showMessage("blank");
  }

  async submit() {
    if (isLocked()) return;
    const timedOut = this.clock.hasExpired;
    setState("sending");
    showMessage(timedOut ? "expired" : "sending");
    this.draftSaver.stop();
    const payload = { ...this.draftSaver.payload, ...this.getPayload(true), timed_out: timedOut };
    // Unedited words are the server's own draft, and must not replace another device's newer one.
    if (timedOut && !this.wasTyped) payload.words = [];
    const reply = await submitResponse(this.trial.id, payload);
    if (reply.status === 400) return this.reopenWithRefusals(reply.data.refused, timedOut);
    this.end({ isStored: reply.status < 300, timedOut });
  }

  end(outcome) {
    setState("ended");
    this.clock.stop();
    this.draftSaver.stop();
    this.listeners.abort();
    this.resolve(outcome);
  }

  reopenWithRefusals(refusals, timedOut) {
    setState("open");
    showMessage("refused");
    if (refusals) widget.showRefusals(refusals);
    this.draftSaver.resume();
    if (this.clock.hasExpired && !timedOut) this.submit(); // Expired during the request.
  }
}
