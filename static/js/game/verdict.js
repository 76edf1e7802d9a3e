/** What to tell a player about an answer. */

/**
 * @typedef {{tone: "good" | "bad" | "", heading: string, detail: string, same: "left" | "right" | null}} Verdict
 */

const LETTERS = { left: "A", right: "B" };

/**
 * What to tell the player of an answer; null for a vote on a call that nobody knows yet.
 * @param {import("./rounds.js").Feedback} feedback
 * @returns {Verdict | null}
 */
export function verdictOf({ choice, types, points, settled_as }) {
  const earned = points ? ` +${points}` : "";
  if (types.call === null) {
    if (!settled_as || choice === "not_sure") return null;
    const detail = `Players agree on ${settled_as}. An expert sees it next.`;
    return { tone: "", heading: `This call is settled!${earned}`, detail, same: null };
  }
  const same = types.call === types.left ? "left" : types.call === types.right ? "right" : null;
  const detail = `${same ? `Like ${LETTERS[same]},` : "Neither matches:"} it is call type ${types.call}.`;
  if (choice === "not_sure") return { tone: "", heading: "No harm done", detail, same };
  if (choice === (same ?? "neither")) return { tone: "good", heading: `✓ Right!${earned}`, detail, same };
  return { tone: "bad", heading: "✗ Not this time", detail, same };
}

/** @param {import("./rounds.js").Feedback} feedback */
export function thanksFor({ choice, types, points }) {
  if (choice === "not_sure") return "Skipped";
  return `You voted ${choice === "neither" ? "neither" : types[choice]} · +${points}`;
}
