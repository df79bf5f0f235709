// Records timing and data-quality signals during a trial. They never block a response.

const isPhone = () =>
  matchMedia("(pointer: coarse)").matches && Math.min(screen.width, screen.height) < 600;

/** Count events on `form`, continuing from `draft`. Return a function that gives the counts. */
export function startTelemetry(form, clock, draft, signal) {
  let firstKeyMs = draft.first_key_ms ?? null;
  let pasteCount = draft.pastes ?? 0;
  let tabSwitchCount = draft.tab_switches ?? 0;
  let wasHidden = false;

  form.addEventListener("input", () => (firstKeyMs ??= clock.elapsedMs), { signal });
  for (const name of ["paste", "drop"]) form.addEventListener(name, () => pasteCount++, { signal });
  // A reload hides the page too, so a switch counts on the return, or if the trial ends first.
  document.addEventListener(
    "visibilitychange",
    () => {
      if (wasHidden && !document.hidden) tabSwitchCount++;
      wasHidden = document.hidden;
    },
    { signal },
  );

  return (isFinal) => ({
    browser_ms: clock.elapsedMs,
    first_key_ms: firstKeyMs,
    pastes: pasteCount,
    tab_switches: tabSwitchCount + Number(isFinal && wasHidden),
    on_phone: isPhone(),
  });
}
