import { toggleCard } from "./cards.js";
import { audio } from "../player.js";

/**
 * Plays some cards one after another, until the last has ended or anything stops the sound.
 * @param {HTMLElement[]} buttons @param {(index: number) => void} [reached]
 */
export function playInSequence(buttons, reached, index = 0) {
  const button = buttons.at(index);
  if (!button) return;
  if (button.ariaPressed !== "true") toggleCard(button);
  reached?.(index);
  const watch = new MutationObserver(() => {
    watch.disconnect();
    if (audio.ended && button.isConnected) playInSequence(buttons, reached, index + 1);
  });
  watch.observe(button, { attributeFilter: ["aria-pressed"] });
}
