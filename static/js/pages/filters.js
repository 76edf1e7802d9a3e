/** Filter forms: a choice made with the pointer applies at once, and the address holds only the filters in use. */

for (const form of document.querySelectorAll("form[role=search]")) {
  if (!(form instanceof HTMLFormElement)) continue;
  // Arrow keys change a closed list one entry at a time, so from the keyboard nothing applies until "Show".
  let pointing = false;
  form.addEventListener("pointerdown", () => (pointing = true));
  form.addEventListener("keydown", () => (pointing = false));
  form.addEventListener("change", (event) => {
    if (pointing && event.target instanceof HTMLSelectElement) form.requestSubmit();
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
  });
}

for (const chips of document.querySelectorAll(".chips")) {
  const chosen = chips.querySelector("[aria-current]");
  if (chosen instanceof HTMLElement) chips.scrollLeft = chosen.offsetLeft - (chips.clientWidth - chosen.offsetWidth) / 2;
}
