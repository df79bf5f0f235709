// Sends API requests, and shows the offline notice while they fail.

const TIMEOUT_MS = 15000;
const MAX_DELAY_MS = 5000;
const FINAL_STATUSES = [200, 201, 204, 400, 404, 409];
const FINAL_CODES = ["closed", "no_consent"];
const notice = document.querySelector("#offline");

function showOffline(isOffline) {
  notice.hidden = !isOffline;
}

addEventListener("offline", () => showOffline(true));
addEventListener("online", () => showOffline(false));

/** Send one request. Return its reply, or null if a retry could give another result. */
export async function sendRequest(method, url, body) {
  const reply = await fetchJson(method, url, body).catch(() => null);
  const { status, data } = reply ?? {};
  const isFinal = FINAL_STATUSES.includes(status) || FINAL_CODES.includes(data?.code);
  showOffline(!isFinal);
  if (data?.code === "no_consent") {
    location.assign(notice.dataset.consentUrl + location.search);
    await new Promise(() => {}); // Never resolves: unsent payloads stay in the outbox.
  }
  return isFinal ? reply : null;
}

/** Retry with exponential backoff until the reply is final, and return it. */
export async function sendWithRetry(method, url, body) {
  for (let delayMs = 500; ; delayMs = Math.min(2 * delayMs, MAX_DELAY_MS)) {
    const reply = await sendRequest(method, url, body);
    if (reply) return reply;
    await sleep(delayMs);
  }
}

/** Resolve after `ms`, or earlier if the browser comes back online. */
export function sleep(ms) {
  return new Promise((resolve) => {
    const wake = () => {
      removeEventListener("online", wake);
      resolve();
    };
    setTimeout(wake, ms);
    addEventListener("online", wake);
  });
}

async function fetchJson(method, url, body) {
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
  const response = await fetch(url, {
    method,
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json", "X-CSRFToken": token },
    signal: AbortSignal.timeout?.(TIMEOUT_MS),
  });
  // A captive portal's page is not JSON, so it is never mistaken for an acknowledgement.
  return { status: response.status, data: response.status === 204 ? {} : await response.json() };
}
