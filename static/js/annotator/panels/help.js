/** The list of keys, made from the commands themselves. */

import { element, find } from "../../dom.js";
import { keyCap } from "../../keys.js";

/** @param {import("../commands.js").Command} command */
function entry({ keys, does }) {
  const caps = keys.map((key) => element("kbd", {}, keyCap(key)));
  return element("div", {}, element("dt", {}, does), element("dd", {}, ...caps));
}

/** @param {import("../annotator.js").Annotator} annotator */
export function installHelp({ commands }) {
  const dialog = find("#help", HTMLDialogElement);
  const open = () => {
    const groups = [...commands.groups].map(([group, members]) => {
      const entries = members.filter((command) => command.keys.length).map(entry);
      return element("section", {}, element("h3", {}, group), element("dl", {}, ...entries));
    });
    find("#help-keys", HTMLElement).replaceChildren(...groups);
    dialog.showModal();
  };
  commands.add("Getting about", [{ id: "help", keys: ["?"], does: "List the keys", run: open }]);
  for (const each of document.querySelectorAll("dialog")) {
    each.addEventListener("click", ({ target }) => target === each && each.close());
  }
}
