/**
 * The shapes that the REST API sends. Times are seconds from a recording's start, and channels count from 1.
 *
 * @typedef {{start_s: number, end_s: number}} Span
 * @typedef {{low_hz: number, high_hz: number}} Band
 * @typedef {Span & Band} View
 * @typedef {Span & {low_hz: number | null, high_hz: number | null}} Bounds
 *
 * @typedef {object} Recording
 * @property {number} id
 * @property {string} name
 * @property {{id: number, name: string, time_zone: string}} collection
 * @property {number} duration_s
 * @property {number} rate
 * @property {number} channels
 * @property {string[]} stations
 * @property {string | null} starts_at
 * @property {import("./parts.js").Cuts} cuts
 * @property {string} tape
 * @property {number} default_high_hz
 * @property {number} default_window_s
 * @property {number | null} previous
 * @property {number | null} next
 *
 * @typedef {{username: string, preferences: Record<string, any>}} Person
 * @typedef {{id: number, name: string, call_type: number, aliases: string[], pods: string[]}} Label
 * @typedef {"unverified" | "verified" | "uncertain" | "rejected"} Status
 *
 * @typedef {object} Content What people can change about an annotation.
 * @property {number} channel
 * @property {number} start_s
 * @property {number} end_s
 * @property {number | null} low_hz
 * @property {number | null} high_hz
 * @property {number | null} label
 * @property {string | null} label_name
 * @property {boolean} unsure
 * @property {string[]} pods
 * @property {string} note
 * @property {Status} status
 * @property {boolean} deleted
 *
 * @typedef {{id: string, recording: number, author: string, can_edit: boolean, unsaved?: boolean}} Contribution
 * @typedef {object} Membership A box's place in its call.
 * @property {number | string} call shared by the boxes round one call; a string until the server has given one
 * @property {Status | "sealed"} call_status
 * @property {string} lead the box that stands for the call
 * @property {number} cursor rises whenever anything about the call changes
 * @property {number} [judged] when it was given a verdict that is not yet saved
 *
 * @typedef {Contribution & Content & Membership & {version: number}} Annotation
 *
 * @typedef {object} Detection
 * @property {number} score the detector's, that this is an orca's call
 * @property {number} [detector_score] what that was before answers on similar sounds lowered it
 * @property {string | null} [lowered_by] the turned-down call that it is most like, if they did
 * @property {string} [run] its name, if the box is another tool's
 * @property {number} [comments] how many its call has, once the page has counted them
 * @property {number | null} label the general class of what is clearly another sound
 * @property {string} label_name
 * @property {number | null} suggested_type
 * @property {string} suggested_type_name
 * @property {number | null} confidence the matcher's, that the type is right
 * @property {"open" | "accepted" | "dismissed" | "covered" | "withdrawn"} state
 *
 * @typedef {Bounds & Detection & Membership & Pick<Annotation, "id" | "recording" | "channel" | "version">} Proposal
 * @typedef {{stage: "finding" | "typing" | "done" | "failed", progress: number, error: string, activity: number[]}}
 *   Scan
 * @typedef {Contribution & {text: string, created_at: string}} Note
 * @typedef {Contribution & Span & {channel: number}} Stretch
 * @typedef {Annotation & {picture: string, sound: string, page: string, recording_name: string,
 *   tape_speed: number}} Call
 * @typedef {{version: number, editor: string, at: string, action: string, comment: string, state: Content}} Revision
 * @typedef {{username: string, start_s: number | null, end_s: number | null}} Viewer
 *
 * @typedef {object} RecordingChanges What has happened on a recording since a cursor.
 * @property {number} cursor
 * @property {boolean} more
 * @property {Annotation[]} annotations
 * @property {Proposal[]} proposals
 * @property {Scan} scan
 * @property {Note[]} notes
 * @property {Stretch[]} stretches
 * @property {{call: number, count: number}[]} comments
 * @property {number} segments_version
 * @property {Viewer[]} people
 * @property {string | null} me
 *
 * @typedef {[number, number]} Pair
 * @typedef {{low: Pair[], high: Pair[]}} Contour
 *
 * @typedef {object} Alignment
 * @property {number} rows the reference's frames
 * @property {number} columns this call's frames
 * @property {string} cost a byte for each cell, row by row, in base64
 * @property {Pair[]} path
 * @property {Pair} query_span
 * @property {Pair} reference_span
 *
 * @typedef {object} Suggestion
 * @property {number} label
 * @property {string} name
 * @property {number} confidence
 * @property {Call} reference
 * @property {Contour | null} contour
 * @property {Pair} span
 * @property {Alignment | null} alignment
 *
 * @typedef {object} Analysis
 * @property {"pending" | "ready" | "failed" | "unsuitable"} state
 * @property {string} message
 * @property {Bounds & {channel: number}} bounds
 * @property {Bounds & {channel: number}} call_bounds what was analysed
 * @property {Contour | null} contour
 * @property {{match: boolean, another_population: boolean, suggestions: Suggestion[]} | null} ranking
 * @property {{original: string, cleaned: string, removed: string, snap: Bounds | null} | null} cleaning
 */

export {};
