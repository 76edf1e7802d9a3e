import { stopCards } from "../toolkit/calls/cards.js";
import { playInSequence } from "../toolkit/calls/playlist.js";

document.querySelector("#play-all")?.addEventListener("click", () => {
  const buttons = [...document.querySelectorAll("#examples .playable")].filter((each) => each instanceof HTMLElement);
  if (buttons.some((button) => button.ariaPressed === "true")) stopCards();
  else playInSequence(buttons);
});
