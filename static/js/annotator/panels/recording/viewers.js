/** Who else is on this recording, and where they are looking. */

import { element, find, refiller } from "../../../toolkit/dom.js";
import { drawTag, INK, TAG_HEIGHT } from "../../../toolkit/canvas/ink.js";
import { clamp } from "../../../toolkit/canvas/scale.js";

/** @param {import("../../annotator.js").Annotator} annotator */
export function installViewers({ feed, overview, viewport }) {
  /** @param {string} username */
  const join = (username) => {
    const { start_s = null, end_s = null } = feed.people.find((person) => person.username === username) ?? {};
    if (start_s !== null && end_s !== null && start_s < end_s) viewport.glide({ ...viewport.target, start_s, end_s });
  };
  const show = refiller(find("#people", HTMLElement));
  feed.changed.on(() => {
    const names = feed.people.map((person) => person.username).sort();
    show(names, () =>
      names.map((name) =>
        element(
          "button",
          { class: "small person", title: `${name} is here. Go to their view.`, onclick: () => join(name) },
          name,
        ),
      ),
    );
  });

  overview.add(
    {
      order: 60,
      draw(context, scale) {
        for (const { username, start_s, end_s } of feed.people) {
          if (start_s === null || end_s === null) continue;
          const [left, y] = [scale.x(start_s), scale.height - 8];
          context.fillStyle = INK.other;
          context.fillRect(left, y, Math.max(scale.x(end_s) - left, 3), 2);
          drawTag(context, username, clamp(left, 0, scale.width - 60), y - TAG_HEIGHT, INK.other);
        }
      },
    },
    feed.changed,
  );
}
