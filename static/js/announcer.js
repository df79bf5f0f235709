// Writes to the page's ARIA live region, skipping a repeat of the current text.

const liveRegion = document.querySelector("#announcer");

export function announce(sentence) {
  if (liveRegion.textContent !== sentence) liveRegion.textContent = sentence;
}
