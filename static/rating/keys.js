// Keyboard shortcuts for rating. Key repeat or a second press must not rate the next answer.
let isSubmitting = false;

addEventListener("submit", (event) => {
  if (isSubmitting) event.preventDefault();
  isSubmitting = true;
  setTimeout(() => (isSubmitting = false), 3000); // No navigation by then: the request failed.
});

addEventListener("pageshow", () => (isSubmitting = false));

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const buttons = [...document.querySelectorAll("[aria-keyshortcuts]")];
  const key = event.key.toUpperCase();
  const button = buttons.find((candidate) => candidate.getAttribute("aria-keyshortcuts") === key);
  if (!button) return;
  event.preventDefault();
  button.focus();
  button.click();
});
