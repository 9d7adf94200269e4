/**
 * When the control that has the focus is removed or hidden, browsers send the keyboard back to the top of the page.
 * This hands it to the nearest part of the screen that is still there.
 */
export function keepFocusNearby(): void {
  let trail: HTMLElement[] = [];
  addEventListener("focusin", (event) => {
    const path = event.composedPath().filter((step) => step instanceof HTMLElement);
    const parts = path.filter((step, at) => at === 0 || step.matches("dialog, section, .card, main"));
    // A dialog that belongs to no page hands the focus back to where it came from.
    const before = parts.at(-1)?.matches("dialog") ? trail.slice(1) : [];
    trail = [...new Set([...parts, ...before])];
  });
  function mend(): void {
    const [focused, ...around] = trail;
    const isLost = document.activeElement === document.body || document.activeElement === focused;
    if (!focused || focused.checkVisibility() || !isLost) return;
    const nearest = around.find((part) => part.checkVisibility());
    if (!nearest) return;
    nearest.tabIndex = -1;
    nearest.focus({ preventScroll: true });
  }
  new MutationObserver(mend).observe(document.body, { childList: true, subtree: true });
}
