/** Going to a time on the station's clock. */

import { request } from "../../../toolkit/api.js";
import { element, find } from "../../../toolkit/dom.js";
import { formatTime } from "../../../toolkit/format.js";
import { withQuery } from "../../../toolkit/urls.js";
import { writeAddress } from "../../view/address.js";

const LONGEST_OPENED_S = 30;

/** @param {import("../../annotator.js").Annotator} annotator */
export function installClock({ files, recording, segments, viewport, settings, player, stage, commands, say }) {
  const menu = find("#clock-menu", HTMLDetailsElement);
  const input = find("input", HTMLInputElement, menu);
  const status = find("[role=status]", HTMLElement, menu);
  const timed = () => segments.all.filter(({ starts_at }) => starts_at);
  const offer = () => (menu.hidden = !timed().length);
  segments.changed.on(offer);
  offer();
  const prepare = () => {
    const { start_s } = viewport.target;
    const part = timed().findLast((each) => each.start_s <= start_s) ?? timed()[0];
    const into_s = segments.at(start_s) === part ? (start_s - part.start_s) * part.speed : 0;
    const [timeZone, now] = [files.timeZone, new Date(Date.parse(part.starts_at ?? "") + 1000 * into_s)];
    // Swedish dates are written as ISO's are.
    input.value = now.toLocaleString("sv-SE", { timeZone }).replace(" ", "T");
    status.textContent = `On the clock of ${timeZone}.`;
  };
  find("summary", HTMLElement, menu).addEventListener("click", prepare);

  /** @param {{recording: number, channel: number, time_s: number}} place */
  const go = ({ recording: id, channel, time_s }) => {
    const { target } = viewport;
    const length_s = Math.min(target.end_s - target.start_s, LONGEST_OPENED_S);
    const view = { ...target, start_s: time_s, end_s: time_s + length_s };
    if (!files.open(id)) return location.assign(`/recordings/${id}/${writeAddress(view, channel, null)}`);
    settings.show({ channel });
    viewport.jump(view);
    player.seek(time_s);
    menu.open = false;
    stage.canvas.focus({ preventScroll: true });
  };
  find("form", HTMLFormElement, menu).addEventListener("submit", async (event) => {
    event.preventDefault();
    status.textContent = "Looking…";
    try {
      const query = { at: input.value, channel: settings.values.channel };
      const place = await request("GET", withQuery(`/api/recordings/${recording.id}/moment/`, query));
      if (place.recording === null) return void (status.textContent = "No file here has a start time.");
      if (!place.away_s) return go(place);
      const away = `${formatTime(Math.abs(place.away_s), 0)} ${place.away_s > 0 ? "later" : "earlier"}`;
      const nearest = { type: "button", class: "small", onclick: () => go(place) };
      status.replaceChildren("Nothing was recorded then. ", element("button", nearest, `Go to the sound ${away}`));
    } catch (error) {
      status.textContent = /** @type {Error} */ (error).message;
    }
  });
  const run = () => {
    if (menu.hidden) return say("This recording has no clock time.");
    prepare();
    menu.open = true;
    input.focus();
  };
  commands.add("Getting about", [{ id: "clock", keys: ["Shift+t"], does: "Go to a clock time", run }]);
}
