/** The list of keys, made from the commands themselves. */

import { element, find } from "../../toolkit/dom.js";
import { keyList } from "../../toolkit/page/commands.js";

/** @param {import("../annotator.js").Annotator} annotator */
export function installHelp({ commands }) {
  const dialog = find("#help", HTMLDialogElement);
  const open = () => {
    const groups = [...commands.groups].map(([group, members]) =>
      element("section", {}, element("h3", {}, group), element("dl", {}, ...keyList(members))),
    );
    find("#help-keys", HTMLElement).replaceChildren(...groups);
    dialog.showModal();
  };
  commands.add("Getting about", [{ id: "help", keys: ["?"], does: "List the keys", run: open }]);
  for (const each of document.querySelectorAll("dialog")) {
    each.addEventListener("click", ({ target }) => target === each && each.close());
  }
}
