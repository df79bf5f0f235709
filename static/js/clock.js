// Measures a trial's time from the first paint of its prompts. Ticks redraw it and never count.

import { announce } from "./announcer.js";

const TICK_MS = 200;
const MAX_PAINT_DELAY_MS = 250;
const ANNOUNCED_SECONDS = [60, 10];
const display = document.querySelector("#timer");

export class Clock {
  /** Start a countdown of `seconds`, of which `usedMs` elapsed before this page loaded. */
  constructor(seconds, usedMs, onExpiry) {
    Object.assign(this, { seconds, usedMs, onExpiry });
    this.warnings = ANNOUNCED_SECONDS.filter((remainingSeconds) => remainingSeconds <= seconds - usedMs / 1000 - 5);
    this.restart();
    // A hidden tab does not paint, so a late first frame must not restart the clock.
    requestAnimationFrame(() => this.elapsedMs - usedMs < MAX_PAINT_DELAY_MS && this.restart());
    display.hidden = !seconds;
    if (!seconds) return;
    this.intervalId = setInterval(() => this.tick(), TICK_MS);
    this.draw();
  }

  restart() {
    this.origin = performance.now() - this.usedMs;
    this.wallOrigin = Date.now() - this.usedMs;
    if (!this.seconds) return;
    clearTimeout(this.timeoutId);
    this.timeoutId = setTimeout(() => this.tick(), Math.ceil(this.remainingMs) + 1);
  }

  get elapsedMs() {
    return Math.round(performance.now() - this.origin);
  }

  /** Also consults the wall clock, because the monotonic clock stops while some devices sleep. */
  get remainingMs() {
    return this.seconds * 1000 - Math.max(this.elapsedMs, Date.now() - this.wallOrigin - 1000);
  }

  get hasExpired() {
    return Boolean(this.seconds) && this.remainingMs <= 0;
  }

  tick() {
    if (!this.intervalId) return;
    this.draw();
    if (this.hasExpired) {
      this.stop();
      this.onExpiry();
    } else if (this.remainingMs <= this.warnings[0] * 1000) {
      announce(display.dataset.warning.replace("#", this.warnings.shift()));
    }
  }

  draw() {
    const remainingSeconds = Math.max(this.remainingMs / 1000, 0);
    const wholeSeconds = Math.ceil(remainingSeconds);
    const text = `${Math.floor(wholeSeconds / 60)}:${String(wholeSeconds % 60).padStart(2, "0")}`;
    display.querySelector("span").textContent = text;
    display.style.setProperty("--left", remainingSeconds / this.seconds);
  }

  stop() {
    clearInterval(this.intervalId);
    this.intervalId = null;
  }
}
