// Debounces every control that advances the participant. After a page load, a change of screen or
// a submission, these controls are inert for COOLDOWN_MS, so the second half of a double tap or
// a repeated key cannot act on a screen that nobody has read.

const COOLDOWN_MS = 500; // The default double-click interval of Windows and macOS.
const SELECTOR = "main :is(button:not([type=button]), a.button, [data-debounce])";
let controls = [];
let timeoutId;

export function startCooldown(durationMs = COOLDOWN_MS) {
  endCooldown();
  controls = [...document.querySelectorAll(SELECTOR)];
  for (const control of controls) control.setAttribute("aria-disabled", true);
  timeoutId = setTimeout(endCooldown, durationMs);
}

export function endCooldown() {
  clearTimeout(timeoutId);
  for (const control of controls.splice(0)) control.removeAttribute("aria-disabled");
}

export function cancelEvent(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// Enter, Space and a form's implicit submission all dispatch a click.
const listen = (name, handler) => addEventListener(name, handler, { capture: true });
listen("click", (event) => controls.includes(event.target.closest(SELECTOR)) && cancelEvent(event));
listen("keydown", (event) => event.repeat && event.key === "Enter" && !event.target.matches("textarea") && cancelEvent(event));
listen("submit", () => startCooldown());
listen("input", endCooldown); // An edit shows that the screen was read.

// performance.now() counts from the navigation, which the first tap started.
if (performance.now() < COOLDOWN_MS) startCooldown(COOLDOWN_MS - performance.now());
