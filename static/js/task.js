// Runs a task block: its introduction, then each trial with its self-rating and feedback.

import { startCooldown } from "./cooldown.js";
import { loadFragment } from "./fragments.js";
import "./layout.js";
import { sendWithRetry, sleep } from "./network.js";
import { outboxFlushed } from "./outbox.js";
import { clearTrial, runTrial, showMessage } from "./trial.js";

const EXPIRY_DELAY_MS = 1200; // Lets typing stop, so that it does not spill into the next trial.
const SLOW_START_MS = 1000; // The server's CLOCK_TOLERANCE.
const DAY_SECONDS = 24 * 60 * 60;
const query = (selector) => document.querySelector(selector);
const page = query("#task").dataset;
const placeholderHtml = query("#dashboard").innerHTML;
const showsFeedback = ["after", "live"].includes(page.feedback);
let completedCount = Number(page.done);

function showScreen(name) {
  for (const screen of document.querySelectorAll("#task > *")) screen.hidden = screen.id !== name;
  scrollTo(0, 0);
  startCooldown();
  query(`#${name} h1[tabindex]`)?.focus({ preventScroll: true });
}

/** Put trial `id` in the URL (null removes it), so that a reload keeps its rating and feedback. */
function setAnsweredParameter(id) {
  const url = new URL(location);
  if (id) url.searchParams.set("answered", id);
  else url.searchParams.delete("answered");
  history.replaceState(null, "", url);
}

/** Store trial `id` in a cookie (null deletes it), so that the plain link resumes its follow-up. */
function setBookmarkCookie(id) {
  const seconds = id ? DAY_SECONDS : 0;
  document.cookie = `bookmark=${id}; path=${location.pathname}; max-age=${seconds}; samesite=lax`;
}

/** Call `onClick` once, within the click event, which allows it to open a phone's keyboard. */
function enableButton(button, onClick) {
  button.disabled = false;
  button.onclick = () => {
    button.disabled = true;
    onClick();
  };
}

async function runNextTrial() {
  setAnsweredParameter(null);
  setBookmarkCookie(null);
  if (page.count && completedCount >= Number(page.count)) return location.reload();
  showScreen("trial");
  query("#position").textContent = query("#position").dataset.text.replace("#", completedCount + 1);
  clearTrial();
  const requestedAt = performance.now();
  const { status, data: trial } = await sendWithRetry("POST", page.url, { block: page.block || undefined });
  if (status !== 200) return location.reload();
  if (page.block && (showsFeedback || "asksRating" in page)) setBookmarkCookie(trial.id);
  // A trial that began within this request is new, and its time starts when its words are painted.
  const requestMs = performance.now() - requestedAt;
  const isNew = trial.seconds_used * 1000 < requestMs;
  const usedMs = isNew ? 0 : trial.seconds_used * 1000;
  const { hasMoved, isStored, timedOut } = await runTrial(trial, usedMs, isNew && requestMs > SLOW_START_MS);
  if (hasMoved) {
    showScreen("moved");
    return enableButton(query("#moved button"), () => location.reload());
  }
  if (!isStored) return location.reload();
  completedCount++;
  if (timedOut) await sleep(EXPIRY_DELAY_MS);
  showMessage();
  showFollowUp(trial.id, "asksRating" in page);
}

async function showFollowUp(id, needsRating) {
  setAnsweredParameter(id);
  if (needsRating) await collectRating(id);
  if (showsFeedback) return showFeedback(id);
  // A trial must not start while the tab is hidden.
  if (document.hidden) return showIntroduction();
  runNextTrial();
}

async function collectRating(id) {
  const form = query("#rating");
  form.reset();
  showScreen("rating");
  await new Promise((resolve) => form.addEventListener("submit", resolve, { once: true }));
  const rating = Number(new FormData(form).get("rating"));
  await sendWithRetry("POST", `/api/trials/${id}/rating/`, { rating });
}

function showFeedback(id) {
  const controller = new AbortController();
  const next = query("#next");
  query("#dashboard").innerHTML = placeholderHtml;
  showScreen("feedback");
  loadFragment(query("#dashboard"), `/trials/${id}/`, controller.signal);
  if (!next) return; // Free play has links in place of this button.
  if (completedCount >= Number(page.count)) next.textContent = next.dataset.last;
  enableButton(next, () => {
    controller.abort();
    runNextTrial();
  });
}

function showIntroduction() {
  const start = query("#start");
  if (completedCount) start.textContent = start.dataset.again;
  if (query("#intro").hidden) showScreen("intro");
  enableButton(start, runNextTrial);
}

query("#rating")?.addEventListener("submit", (event) => event.preventDefault());

const answeredIds = await outboxFlushed;
if (answeredIds.includes(page.open)) {
  completedCount++;
  showFollowUp(page.open, "asksRating" in page);
} else if (page.open) runNextTrial();
else if (page.answered) showFollowUp(page.answered, "needsRating" in page);
else showIntroduction();
