// Runs on every page of an enrolled participant.

import { loadFragment } from "./fragments.js";
import { outboxFlushed } from "./outbox.js";

const queryAll = (selector) => document.querySelectorAll(selector);

// A page restored from the back/forward cache would show a stale clock and position.
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("click", (event) => event.target.closest("[data-print]") && print());

addEventListener("click", async (event) => {
  const link = event.target.closest("[data-copy]");
  if (!link || !navigator.clipboard) return; // Without HTTPS, it stays an ordinary link.
  event.preventDefault();
  await navigator.clipboard.writeText(link.href);
  link.textContent = link.dataset.copy;
});

// A second click would replace a page that can be shown only once.
for (const form of queryAll("form[data-once]")) {
  const cancelSubmit = (event) => event.preventDefault();
  form.addEventListener("submit", () => form.addEventListener("submit", cancelSubmit), { once: true });
}

// Completion codes wait for the outbox, so that nobody leaves with an unsent response. Feedback
// waits too, because a response that arrives after its feedback was shown does not count.
await outboxFlushed;
for (const element of queryAll("[data-once-sent]")) element.hidden = false;
for (const element of queryAll("[data-until-sent]")) element.hidden = true;
for (const element of queryAll("[data-fragment]")) loadFragment(element, element.dataset.fragment);

// A page left open at a shared computer must not outlive the browser's link to its participant.
// The wall clock is polled, because timers stop while a device sleeps.
// On a task page, the expiry arrives with the last dashboard.
let expiresAt;
const intervalId = setInterval(checkExpiry, 1000);
checkExpiry();

function checkExpiry() {
  const element = document.querySelector("[data-expiry-seconds]");
  if (element) expiresAt ??= Date.now() + element.dataset.expirySeconds * 1000;
  if (expiresAt === undefined || Date.now() < expiresAt) return;
  clearInterval(intervalId);
  location.replace(document.querySelector("#offline").dataset.studyUrl + location.search);
}
