/** The lab's own fields. A box has a property such as `field_3` for each one that is set. */

/**
 * @typedef {{id: number, name: string, retired: boolean}} Choice
 * @typedef {{key: string, name: string, kind: string, retired: boolean, choices: Choice[]}} LabField
 */

/** The lab's fields, which the page fills in. @type {LabField[]} */
export const labFields = [];

/** @param {object} box @returns {Record<string, any>} */
export function valuesOf(box) {
  return Object.fromEntries(Object.entries(box).filter(([key]) => /^field_\d+$/.test(key)));
}

/**
 * A box with null for each field that only `other` has, so that going back to it clears them.
 * @template {object} T @param {T} box @param {object} other @returns {T}
 */
export function withBlanks(box, other) {
  return { ...Object.fromEntries(Object.keys(valuesOf(other)).map((key) => [key, null])), ...box };
}

/** A lab field's value in words, such as "quality good". @param {string} key @param {unknown} value */
export function formatLabValue(key, value) {
  const { name = "newly added field", choices = [] } = labFields.find((field) => field.key === key) ?? {};
  return (value ?? null) === null ? `no ${name}` : `${name} ${choices.find(({ id }) => id === value)?.name ?? value}`;
}
