/** The grid of hours is one stop for Tab, and the arrow keys move within it. */

const links = [...document.querySelectorAll("#hours a")].filter((link) => link instanceof HTMLAnchorElement);
/** @type {Record<string, [number, number]>} */
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** @param {HTMLAnchorElement} chosen */
function makeStop(chosen) {
  for (const link of links) link.tabIndex = link === chosen ? 0 : -1;
}

/**
 * Moves the focus by an arrow key. It passes over hours without sound, and stops at both halves of an hour that came
 * twice.
 * @param {KeyboardEvent} event
 */
function walk(event) {
  const cell = event.target instanceof Element && event.target.closest("#hours td");
  const row = cell && cell.closest("tr");
  if (!(cell instanceof HTMLTableCellElement && row && event.key in MOVES) || event.altKey) return;
  event.preventDefault();
  const [down, across] = MOVES[event.key];
  const [first, second] = cell.querySelectorAll("a");
  const half = across > 0 ? second : across < 0 && second && first;
  if (half && half !== event.target) {
    makeStop(half);
    return half.focus();
  }
  for (let step = 1; step < 32; step++) {
    const link = row.closest("table")?.rows[row.rowIndex + step * down]?.cells[cell.cellIndex + step * across]?.querySelector("a");
    if (!link) continue;
    makeStop(link);
    return link.focus();
  }
}

makeStop(links[0]);
document.addEventListener("keydown", walk);
