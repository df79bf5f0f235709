// Redraws the count and the charts as the class answers, and says when they are out of date.

const REFRESH_INTERVAL_MS = 3000;
const TIMEOUT_MS = 10000;
const staleNotice = document.getElementById("stale");
let updatedAt = new Date();

/** Replace the charts with the latest ones. Return the cause of a failure, or null. */
async function updateCharts() {
  const options = { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) };
  const response = await fetch(location.href, options);
  if (response.type === "opaqueredirect" || [403, 404].includes(response.status)) return "signed-out";
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [current, latest] = [document, page].map((root) => root.getElementById("class"));
  if (!latest) return "outage";
  if (!latest.isEqualNode(current)) current.replaceWith(latest);
  updatedAt = new Date();
  return null;
}

async function pollCharts() {
  const cause = await updateCharts().catch(() => "outage");
  const time = staleNotice.querySelector("time");
  const timeText = updatedAt.toLocaleTimeString([], { timeStyle: "short" });
  if (time.textContent !== timeText) time.textContent = timeText; // A rewrite repeats the alert.
  for (const text of staleNotice.querySelectorAll("[data-cause]")) text.hidden = text.dataset.cause !== cause;
  staleNotice.hidden = !cause;
  setTimeout(pollCharts, REFRESH_INTERVAL_MS);
}

setTimeout(pollCharts, REFRESH_INTERVAL_MS);
