/** The catalog under the spectrogram: pictures that play, and that can label the selected call. */

import { request } from "../../../toolkit/api.js";
import { card } from "../../../toolkit/calls/cards.js";
import { element, find } from "../../../toolkit/dom.js";
import { formatCount } from "../../../toolkit/format.js";
import { withQuery } from "../../../toolkit/urls.js";
import { offerPods } from "../analysis/suggestions.js";

/** @import {Call, Label} from "../../../toolkit/types.js" */

/** @param {import("../../annotator.js").Annotator} annotator */
export function installCatalog({ recording, vocabulary, labeller, selection, firstPicture, may }) {
  const holder = find("#catalog", HTMLElement);
  const pod = find("#catalog-pod", HTMLSelectElement);
  const back = find("#catalog-back", HTMLButtonElement);
  /** @type {Call[]} */
  let exemplars = [];
  /** The type whose exemplars are all on show. @type {number | null} */
  let opened = null;

  /** @param {Call} exemplar */
  const typeOf = (exemplar) => vocabulary.get(exemplar.label)?.call_type ?? 0;
  /** @param {Call} exemplar @param {Label | undefined} label @param {Node} detail */
  const exemplarCard = (exemplar, label, detail) => {
    if (!label) return "";
    const give = {
      class: "small give",
      title: `Label the selected call ${label.name}`,
      onclick: () => labeller.give(label),
    };
    const name = may.annotate
      ? element("button", { ...give, "aria-label": `Label as ${label.name}` }, label.name)
      : element("span", {}, label.name);
    return element("li", { "data-label": label.id }, card(exemplar, name, detail));
  };
  /** @param {number | null} type */
  const open = (type) => {
    opened = type;
    show();
    find("#catalog-scroller", HTMLElement).scrollTop = 0;
  };
  /** @param {Call[]} calls */
  const typeCards = (calls) =>
    [...new Set(calls.map(typeOf))].map((type) => {
      const alike = calls.filter((call) => typeOf(call) === type);
      const title = `Show ${formatCount(alike.length, "example")} of ${vocabulary.get(type)?.name}`;
      const all = element(
        "button",
        { class: "small quiet", title, "aria-label": title, onclick: () => open(type) },
        `${alike.length} ›`,
      );
      return exemplarCard(alike[0], vocabulary.get(type), all);
    });
  /** @param {Call} call */
  const exampleCard = (call) =>
    exemplarCard(call, vocabulary.get(call.label), element("a", { href: call.page }, call.pods.join(" ") || "open"));

  const markGiven = () => {
    for (const item of holder.querySelectorAll("li")) {
      item.ariaCurrent = String(item.dataset.label === String(selection.annotation?.label));
    }
  };
  const show = () => {
    const calls = exemplars.filter((call) => !pod.value || call.pods.includes(pod.value));
    const cards = opened ? calls.filter((call) => typeOf(call) === opened).map(exampleCard) : typeCards(calls);
    const none = exemplars.length
      ? "The catalog has no such call of this pod."
      : "No catalog applies to this recording yet. An expert can add one.";
    back.hidden = !opened;
    holder.replaceChildren(
      cards.length ? element("ul", { class: "cards" }, ...cards) : element("p", { class: "empty" }, none),
    );
    markGiven();
  };
  const load = async () => {
    try {
      exemplars = await request("GET", withQuery("/api/exemplars/", { collection: recording.collection.id }));
      show();
    } catch (error) {
      const again = element("button", { class: "small", onclick: load }, "Try again");
      holder.replaceChildren(
        element("p", { class: "empty" }, `The catalog did not load. ${/** @type {Error} */ (error).message} `, again),
      );
    }
  };

  offerPods(pod, vocabulary);
  pod.addEventListener("change", show);
  back.addEventListener("click", () => open(null));
  selection.changed.on(markGiven);
  vocabulary.changed.on(load);
  void firstPicture.then(load);
}
