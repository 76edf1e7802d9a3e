/**
 * What the contour API sends.
 *
 * @typedef {"low" | "high"} Voice
 * @typedef {import("../../toolkit/types.js").Span & {voice: Voice}} Subunit
 *
 * @typedef {Partial<Record<Voice, number[]>>} Cuts The times between subunits, for a voice that a person has cut.
 * @typedef {import("../../toolkit/types.js").Contour & {cuts: Cuts}} CutContour
 * @typedef {{number: number, kind: "corrected" | "checked" | "restored", author: string, at: string}} Correction
 * @typedef {{contour: CutContour, correction: Correction | null}} Version
 *
 * @typedef {object} Opinion
 * @property {string} study
 * @property {string} page
 * @property {number} error
 * @property {string[]} types
 * @property {string} label
 * @property {boolean} is_typical
 * @property {string[]} runners_up
 * @property {boolean} learned_from
 * @property {(Subunit & {unit: string | null, percentile: number})[]} subunits
 *
 * @typedef {object} StoredContour
 * @property {CutContour | null} contour
 * @property {Correction | null} correction
 * @property {boolean} checked
 * @property {number} number
 * @property {string} key
 * @property {Subunit[]} subunits
 * @property {Record<string, number | null>} measurements
 * @property {Opinion | null} opinion
 */

export {};
