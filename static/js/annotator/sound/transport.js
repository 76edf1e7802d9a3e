/** The controls for listening, and the cursor that follows the sound. */

import { find } from "../../toolkit/dom.js";
import { formatTime } from "../../toolkit/format.js";
import { centreOn, clamp, pan, audioExtent } from "../../toolkit/canvas/scale.js";

/** @import {Annotator} from "../annotator.js" */

/** @param {Annotator} annotator */
function showCursor({ player, stage, viewport, recording, files }) {
  const cursor = find("#cursor", HTMLElement);
  const overviewCursor = find("#overview-cursor", HTMLElement);
  const position = find("#position", HTMLElement);
  const place = () => {
    const { position_s } = player;
    cursor.style.translate = `${clamp(stage.scale.x(position_s), -9, stage.scale.width + 9)}px`;
    overviewCursor.style.translate = `${(100 * position_s) / recording.duration_s}cqw`;
    const time = formatTime(Math.max(position_s - files.at(position_s).start_s, 0));
    if (position.textContent !== time) position.textContent = time;
  };

  let frame = 0;
  let last_s = 0;
  const run = () => {
    const { position_s } = player;
    const { start_s, end_s } = viewport.target;
    // The page turns only as the cursor runs off its edge, so someone who has looked elsewhere is left there.
    const ranOff = last_s >= start_s && last_s <= end_s && position_s > end_s;
    if (ranOff && !player.box) viewport.jump(pan(viewport.target, position_s - start_s - (end_s - start_s) / 20));
    last_s = position_s;
    place();
    if (player.playing) frame = requestAnimationFrame(run);
  };
  player.changed.on(() => {
    cancelAnimationFrame(frame);
    last_s = player.position_s;
    run();
  });
  player.moved.on(place);
  stage.painted.on(place);
}

/** @param {Annotator} annotator */
export function installTransport(annotator) {
  const { player, commands, selection, settings, viewport, say } = annotator;
  const playButton = find("#play", HTMLButtonElement);
  const speed = find("#speed", HTMLSelectElement);
  showCursor(annotator);

  player.failed.on(say);
  player.changed.on(() => {
    playButton.dataset.state = player.waiting ? "waiting" : player.playing ? "playing" : "paused";
    playButton.ariaLabel = player.playing ? "Pause" : "Play";
    speed.value = String(player.options.speed);
    commands.refresh();
  });
  speed.addEventListener("change", () => player.set({ speed: Number(speed.value) }));

  const gain = find("#gain", HTMLSelectElement);
  gain.value = String(settings.values.gain_db);
  gain.addEventListener("change", () => settings.choose({ gain_db: Number(gain.value) }));

  const toggle = () => {
    if (player.playing) return player.pause();
    const { start_s, end_s } = viewport.target;
    const { position_s } = player;
    if (position_s < start_s || position_s >= Math.min(end_s, audioExtent(viewport.limits)[1] - 0.01))
      player.seek(start_s);
    player.play();
  };
  const playCall = () => {
    const call = selection.annotation;
    if (!call) return say("Select a call first.");
    if (player.playing && player.box && player.options.loop && player.box.start_s === call.start_s)
      return player.pause();
    settings.show({ channel: call.channel });
    player.play(call);
  };
  /** @param {string} key */
  const nudge = (key) => {
    const { target } = viewport;
    const visible = player.position_s >= target.start_s && player.position_s <= target.end_s;
    const step_s = ((key === "," ? -1 : 1) * (target.end_s - target.start_s)) / 100;
    player.seek(visible ? player.position_s + step_s : (target.start_s + target.end_s) / 2);
    if (player.position_s < target.start_s || player.position_s > target.end_s)
      viewport.jump(centreOn(target, player.position_s));
  };
  /** @param {string} key */
  const changeSpeed = (key) => {
    speed.selectedIndex = clamp(speed.selectedIndex + (key === "<" ? -1 : 1), 0, speed.length - 1);
    player.set({ speed: Number(speed.value) });
  };

  commands.add("Hearing", [
    { id: "play", keys: ["Space"], does: "Play from the cursor, or pause", run: toggle },
    { id: "play-call", keys: ["a", "p"], does: "Play the selected call", run: playCall },
    {
      id: "loop",
      keys: ["o"],
      does: "Loop the call",
      pressed: () => player.options.loop,
      run: () => player.set({ loop: !player.options.loop }),
    },
    {
      id: "band",
      keys: ["f"],
      does: "Hear only the box's band, or the view's",
      pressed: () => player.options.bandOnly,
      run: () => player.set({ bandOnly: !player.options.bandOnly }),
    },
    { id: "speed", keys: ["<", ">"], does: "Slower or faster", run: changeSpeed },
    { id: "nudge", keys: [",", "."], does: "Move the cursor", repeats: true, run: nudge },
  ]);
}
