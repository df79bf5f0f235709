// Draws the live meter. The page contains a gauge for each measure that its task may report.

import { announce } from "./announcer.js";

const panel = document.querySelector("#meter");
const numberFormat = new Intl.NumberFormat(document.documentElement.lang, {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
});

/** Draw `result`. Null clears the gauges, whose values would describe other words. */
export function drawMeter(result) {
  if (!panel) return;
  panel.classList.remove("behind");
  for (const gauge of panel.querySelectorAll("[data-measure]")) {
    const value = result?.values[gauge.dataset.measure] ?? null;
    if (result) gauge.hidden = !(gauge.dataset.measure in result.values);
    gauge.querySelector("dd").textContent = value === null ? "–" : numberFormat.format(value);
    gauge.style.setProperty("--value", Math.min(value ?? 0, 1));
  }
  drawVerdict(result?.verdict);
  if (result) announce(result.sentence);
}

/** Show the bridge's `verdict`, if the page has a place for one, and highlight reached targets. */
function drawVerdict(verdict) {
  const line = document.querySelector("#verdict");
  if (!line) return;
  for (const prompt of document.querySelectorAll("#prompts li")) {
    prompt.classList.toggle("reached", Boolean(verdict?.reached.includes(prompt.textContent)));
  }
  line.querySelector("strong").textContent = verdict ? `${verdict.title}.` : "";
  line.querySelector("span").textContent = verdict?.text ?? line.dataset.unknown;
}

/** Dim the meter, because the words have changed since its result. */
export function markMeterStale() {
  panel?.classList.add("behind");
}
