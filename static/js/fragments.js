// Loads a feedback fragment into the current page once its scores are stored.

import { sleep } from "./network.js";

const INITIAL_DELAY_MS = 40; // Scoring is usually done by then, so one request is enough.
const MAX_DELAY_MS = 3000;

/** Poll `url` into `container` until it returns 200. Abort `signal` so unseen feedback is not logged. */
export async function loadFragment(container, url, signal) {
  let currentHtml;
  for (let delayMs = INITIAL_DELAY_MS; !signal?.aborted; delayMs = Math.min(1.5 * delayMs, MAX_DELAY_MS)) {
    await sleep(delayMs);
    try {
      const response = await fetch(`${url}?fragment`, { signal, redirect: "error" });
      if ([403, 404].includes(response.status)) return container.replaceChildren();
      const html = await response.text();
      if (response.ok && html !== currentHtml) container.innerHTML = currentHtml = html;
      if (response.status === 200) return;
    } catch {
      // Network error: the next iteration retries.
    }
  }
}
