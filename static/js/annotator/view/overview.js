/** The strip that shows the whole recording, and where in it the stage is. */

import { find } from "../../toolkit/dom.js";
import { centreOn, pan } from "../../toolkit/canvas/scale.js";

/** @param {import("../annotator.js").Annotator} annotator */
export function installOverview({ overview, spectrogram, viewport, recording }) {
  const marker = find("#overview-window", HTMLElement);

  /** @type {HTMLCanvasElement | undefined} */
  let shown;
  let palette = spectrogram.palette;
  overview.add({
    order: 0,
    draw(context, { width, height }) {
      palette = spectrogram.palette;
      shown = spectrogram.wholeTape?.levels.coloured(palette);
      context.imageSmoothingQuality = "high";
      if (shown) context.drawImage(shown, 0, 0, width, height);
    },
  });
  spectrogram.changed.on(() => {
    if (palette !== spectrogram.palette || shown !== spectrogram.wholeTape?.levels.coloured(palette))
      overview.repaint();
  });

  const moveMarker = () => {
    const { start_s, end_s } = viewport.view;
    marker.style.translate = `calc(${(50 * (start_s + end_s)) / recording.duration_s}cqw - 50%)`;
    marker.style.width = `${((100 * (end_s - start_s)) / recording.duration_s).toFixed(3)}%`;
  };
  viewport.changed.on(moveMarker);
  moveMarker();

  const { canvas } = overview;
  /** @param {PointerEvent} event */
  const secondsAt = (event) => overview.scale.seconds(overview.pointOf(event).x);
  /** How far into the view the pointer holds it. */
  let held_s = 0;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    const seconds = secondsAt(event);
    const { view } = viewport;
    const grabbed = seconds >= view.start_s && seconds <= view.end_s ? view : centreOn(view, seconds);
    held_s = seconds - grabbed.start_s;
    viewport.jump(grabbed);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    viewport.jump(pan(viewport.view, secondsAt(event) - held_s - viewport.view.start_s));
  });
}
