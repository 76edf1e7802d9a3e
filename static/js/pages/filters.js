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

// On a phone these scroll sideways, and the choice may lie out of sight.
for (const row of document.querySelectorAll(".chips, .calendar")) {
  const chosen = row.querySelector("[aria-current]");
  if (chosen instanceof HTMLElement) row.scrollLeft = chosen.offsetLeft - (row.clientWidth - chosen.offsetWidth) / 2;
}
