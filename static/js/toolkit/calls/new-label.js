/** Asks an expert what a new label is, and adds it. */

import { request } from "../api.js";
import { element } from "../dom.js";

/**
 * Resolves with the label, or with nothing if the person thinks better of it.
 * @param {string} typed @param {number | undefined} collection whose catalogs apply
 * @returns {Promise<import("../types.js").Label | undefined>}
 */
export async function askForLabel(typed, collection) {
  const query = collection ? `?collection=${collection}` : "";
  const name = element("input", { required: true, maxlength: 60, value: typed, autocomplete: "off" });
  // With nothing chosen at first, Enter pressed once too often adds nothing.
  const kind = element("select", { required: true }, element("option", { value: "" }, "Choose…"));
  const species = element("input", { maxlength: 60, list: "known-species", placeholder: "Empty if it is no animal's" });
  const known = element("datalist", { id: "known-species" });
  const speciesRow = element("label", { hidden: true }, "Species", species, known);
  const trouble = element("p", { class: "notice bad", role: "alert", hidden: true });
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = element(
    "form",
    { class: "form" },
    element("h2", { id: "new-label-title" }, "Add a label"),
    element("label", {}, "Name", name),
    element("label", {}, "It is", kind),
    speciesRow,
    trouble,
    element("div", { class: "row" }, element("button", { class: "primary" }, "Add it and use it"), cancel),
  );
  /** @type {HTMLDialogElement} */
  const dialog = element("dialog", { "aria-labelledby": "new-label-title" }, form);
  /** @param {Error} error */
  const fail = (error) => {
    trouble.textContent = `${error.message} The call is as it was.`;
    trouble.hidden = false;
  };
  /** @param {{catalogs: {id: number, name: string}[], species: string[]}} choices */
  const offer = (choices) => {
    kind.append(...choices.catalogs.map((each) => element("option", { value: each.id }, `A call type of ${each.name}`)));
    kind.append(element("option", { value: "general" }, "A general class, which everybody sees"));
    known.append(...choices.species.map((value) => element("option", { value })));
  };
  kind.addEventListener("change", () => (speciesRow.hidden = kind.value !== "general"));
  document.body.append(dialog);
  dialog.showModal();
  request("GET", `/api/labels/choices/${query}`).then(offer, fail);

  const label = await new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(undefined));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const fields = { name: name.value, catalog: Number(kind.value) || null, species: species.value };
      request("POST", `/api/labels/${query}`, fields).then(resolve, fail);
    });
  });
  dialog.close();
  dialog.remove();
  return label;
}
