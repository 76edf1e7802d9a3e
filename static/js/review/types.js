/**
 * The shapes that the review API sends.
 *
 * @import {Bounds, Call} from "../toolkit/types.js"
 *
 * @typedef {import("../toolkit/types.js").Label & {catalog: number | null}} Label
 * @typedef {Bounds & {id: string, channel: number, page: string}} Proposal
 * @typedef {{id: number, name: string, collection: number, duration_s: number, rate: number, channels: number,
 *   cuts: import("../toolkit/parts.js").Cuts}} Recording
 * @typedef {Omit<Call, "call_status"> & {call_status: Call["call_status"] | "proposed"}} Overlapping
 * @typedef {{kind: string, text: string, label: number | null, doubtful: boolean}} Reason
 *
 * @typedef {object} Subject What a verdict is about.
 * @property {Call | null} annotation null for a proposal that is still open
 * @property {Proposal | null} [proposal]
 *
 * @typedef {object} Context
 * @property {Recording} recording
 * @property {number | null} label what verifying would confirm
 * @property {string} source
 * @property {Reason[]} reasons
 * @property {Call[]} others
 * @property {Overlapping[]} overlapping other calls that share time with it, each as the box that stands for it
 * @property {{editor: string, comment: string}[]} comments
 *
 * @typedef {object} Draft What the expert has prepared and not yet sent.
 * @property {Bounds} [bounds]
 * @property {string} [comment]
 * @property {string} [seen_status] a proposal's, once the expert has been told that it was dismissed
 *
 * @typedef {Subject & Context & Draft} Item
 */

export {};
