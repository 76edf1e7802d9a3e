/** Hands the keyboard back to the stage, so that Space plays instead of pressing the last button again. */

/** @param {import("../annotator.js").Annotator} annotator */
export function installFocus({ stage }) {
  let pointing = false;
  /** @param {EventTarget | null} control @param {string} kinds */
  const release = (control, kinds) => {
    if (!(control instanceof Element) || !control.matches(kinds) || control.closest("dialog[open], .menu[open]")) return;
    stage.canvas.focus({ preventScroll: true });
  };
  document.addEventListener("pointerdown", () => (pointing = true), true);
  document.addEventListener("keydown", () => (pointing = false), true);
  document.addEventListener("click", () => {
    if (pointing) release(document.activeElement, "main :is(button, summary, [type=checkbox])");
  });
  document.addEventListener("change", ({ target }) => pointing && release(target, "select"));
  document.addEventListener(
    "keydown",
    ({ key, target }) => key === "Escape" && release(target, "input, textarea, select"),
  );
  // A closing dialog gives the focus back to the button that opened it.
  document.addEventListener("close", () => release(document.activeElement, "button:not(:focus-visible), body"), true);
}
