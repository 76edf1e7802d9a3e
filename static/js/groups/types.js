/**
 * @typedef {{progress: number | null, error: string}} Progress The progress is null once the job has ended.
 *
 * @typedef {object} Group
 * @property {string} id
 * @property {number} number
 * @property {number} version
 * @property {string} name
 * @property {string} offered the name of the group that its calls fit
 * @property {boolean} loose
 * @property {number} size
 * @property {number} seen
 * @property {number} checked
 * @property {number} wrong
 * @property {[number, number] | null} interval
 * @property {Progress} split
 * @property {boolean} [merged] as far as this page knows
 *
 * @typedef {Progress & {groups: Group[], unsorted: number, more_unsorted: boolean, catalogs: Catalog[]}} Clustering
 * @typedef {{id: number, name: string, private: boolean}} Catalog
 *
 * @typedef {object} Member
 * @property {number} call
 * @property {string} key
 * @property {string} status
 * @property {number} start_s
 * @property {string} picture
 * @property {string} sound
 * @property {string} page
 * @property {string} recording_name
 * @property {boolean} dropped
 *
 * @typedef {{label: number | null, name: string, share: number | null}} Suggestion No label means "not a call".
 * @typedef {{version: number, parts: Record<string, Member[]>, suggestion: Suggestion | null}} Sheet
 */

export {};
