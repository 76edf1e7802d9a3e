/** Finding labels and pods from what a person types. */

/** @import {Label} from "../types.js" */

/** @param {string} text */
function parts(text) {
  return (text.toLowerCase().match(/\d+|\p{L}+/gu) ?? []).map((part) => part.replace(/^0+(?=\d)/, ""));
}

/**
 * What all spellings of a label share: "n4", "N04" and " N 4" are one, but "N9.2" is not "N92".
 * @param {string} text
 */
export function spellingKey(text) {
  return parts(text)
    .join(" ")
    .replace(/(?<!\d) | (?!\d)/g, "");
}

/** How well a name fits, from 0 (exactly) to 3; Infinity if not at all. @param {string} name @param {string} typed */
function matchRank(name, typed) {
  const [whole, wanted] = [spellingKey(name), spellingKey(typed)];
  if (whole === wanted) return 0;
  // After "s2", the subtype S02i is a likelier goal than S22.
  if (whole.startsWith(wanted)) return /\d/.test(whole[wanted.length]) ? 2 : 1;
  // "s0" is on the way to "s01", although its key is not.
  if (name.toLowerCase().startsWith(typed.trim().toLowerCase())) return 2;
  const words = parts(name);
  return words.some((_, index) => spellingKey(words.slice(index).join(" ")).startsWith(wanted)) ? 3 : Infinity;
}

/**
 * The labels that fit what was typed, best first and otherwise in catalog order.
 * @param {Label[]} labels @param {string} typed
 */
export function matchLabels(labels, typed) {
  if (!spellingKey(typed)) return typed.trim() ? [] : labels;
  return labels
    .map((label) => ({
      label,
      rank: Math.min(matchRank(label.name, typed), ...label.aliases.map((alias) => matchRank(alias, typed) + 0.5)),
    }))
    .filter(({ rank }) => rank < Infinity)
    .sort((one, other) => one.rank - other.rank)
    .map(({ label }) => label);
}

/** What stands between commas, as typed. The server reads the pods in it. @param {string} text */
export function parsePods(text) {
  return text
    .split(/[,;]/)
    .map((part) => part.trim())
    .filter(Boolean);
}
