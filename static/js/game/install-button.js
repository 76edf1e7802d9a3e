/** Installing the game on a phone's home screen. */

import { find } from "../toolkit/dom.js";

// Browsers offer neither of these over plain HTTP, where the game still plays.
navigator.serviceWorker?.register("/game/service-worker.js");

addEventListener("beforeinstallprompt", (event) => {
  const button = find("#install", HTMLButtonElement);
  find("#install-hint", HTMLElement).hidden = true;
  button.hidden = false;
  button.onclick = () => {
    button.hidden = true;
    /** @type {Event & {prompt(): void}} */ (event).prompt();
  };
});
