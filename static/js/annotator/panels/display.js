/** How the spectrogram is drawn. */

import { find } from "../../toolkit/dom.js";
import { formatDuration } from "../../toolkit/format.js";
import { DISPLAY_DEFAULTS } from "../settings.js";

/** @import {Annotator} from "../annotator.js" */

const WINDOW_FACTORS = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8];

/** The form's fields that are named after a setting. @param {Annotator} annotator @param {HTMLFormElement} form */
function bindSettings({ settings }, form) {
  for (const [name, usual] of Object.entries(settings.values)) {
    const field = form.elements.namedItem(name);
    if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement)) continue;
    const box = field instanceof HTMLInputElement && field.type === "checkbox" ? field : null;
    field.addEventListener("input", () => {
      settings.choose({ [name]: box ? box.checked : typeof usual === "number" ? Number(field.value) : field.value });
    });
    const show = () => {
      const value = Reflect.get(settings.values, name);
      if (box) box.checked = value;
      else field.value = String(value);
      form.querySelector(`[data-shows=${name}]`)?.replaceChildren(`${value} dB`);
    };
    settings.changed.on(show);
    show();
  }
}

/** @param {Annotator} annotator @param {HTMLFormElement} form */
function bindBand(annotator, form) {
  const { settings, viewport, recording } = annotator;
  const [low, high] = ["low_hz", "high_hz"].map((name) => find(`[name=${name}]`, HTMLInputElement, form));
  const show = () => {
    low.value = viewport.target.low_hz.toFixed(0);
    high.value = viewport.target.high_hz.toFixed(0);
  };
  const choose = () => {
    high.setCustomValidity(low.valueAsNumber < high.valueAsNumber ? "" : "The top must be above the bottom.");
    if (!form.reportValidity()) return;
    viewport.jump({ ...viewport.target, low_hz: low.valueAsNumber, high_hz: high.valueAsNumber });
    settings.choose({
      bands: { ...settings.values.bands, [recording.rate]: [viewport.target.low_hz, viewport.target.high_hz] },
    });
  };
  for (const field of [low, high]) {
    field.max = String(Math.ceil(recording.rate / 2));
    field.addEventListener("change", choose);
  }
  form.closest("details")?.addEventListener("toggle", show);
  find("#display-reset", HTMLButtonElement).addEventListener("click", () => {
    settings.choose(DISPLAY_DEFAULTS);
    viewport.jump({ ...viewport.target, ...annotator.usualBand() });
    show();
  });
}

/** @param {Annotator} annotator */
function bindChannel({ recording, settings, commands, segments, viewport }) {
  if (recording.channels < 2) return;
  const select = find("#channel", HTMLSelectElement);
  for (let channel = 1; channel <= recording.channels; channel++) select.add(new Option("", String(channel)));
  const name = () =>
    segments.at((viewport.target.start_s + viewport.target.end_s) / 2).stations.forEach((station, place) => {
      const text = [`Channel ${place + 1}`, station].filter(Boolean).join(" · ");
      if (select.options[place].text !== text) select.options[place].text = text;
    });
  for (const { changed } of [segments, viewport]) changed.on(name);
  name();
  const show = () => (select.value = String(settings.values.channel));
  settings.changed.on(show);
  show();
  select.hidden = false;
  select.addEventListener("change", () => settings.choose({ channel: Number(select.value) }));
  const run = () => settings.choose({ channel: (settings.values.channel % recording.channels) + 1 });
  commands.add("Seeing", [{ id: "channel", keys: ["c"], does: "Next channel", run }]);
}

/** @param {Annotator} annotator */
export function installDisplay(annotator) {
  const { recording, settings } = annotator;
  const form = find("#display", HTMLFormElement);
  const windows = find("[name=window_factor]", HTMLSelectElement, form);
  for (const factor of WINDOW_FACTORS) {
    const window_s = recording.default_window_s * factor;
    const text = `${formatDuration(window_s)} · ${Math.round(window_s * recording.rate)} samples`;
    if (window_s >= 0.0005 && window_s <= 1) windows.add(new Option(text, String(factor)));
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  bindSettings(annotator, form);
  bindBand(annotator, form);
  bindChannel(annotator);

  const widen = () => find("#annotator", HTMLElement).classList.toggle("widened", settings.values.wide);
  settings.changed.on(widen);
  widen();
}
