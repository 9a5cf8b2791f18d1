// The parts of the protocol that the page uses. docs/openrpc.json has the whole of it.

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number]} Vector */

/**
 * @typedef {object} Listing
 * @property {number} world
 * @property {number} revision
 * @property {string[]} levels
 * @property {number} undo
 * @property {number} redo
 * @property {boolean} follow
 * @property {boolean} preview
 * @property {boolean} saved
 * @property {string | null} behindDisk
 */

/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {string} rule
 * @property {"error" | "warning" | "hint"} severity
 * @property {string} object
 * @property {string} path
 * @property {number | null} instance
 * @property {string} message
 * @property {string} [unfixed]
 */

/** @typedef {{ rules?: string[], objects?: string[], ids?: string[] }} Selection */
/** @typedef {{ rule: string, summary: string, color: string | null, count: number }} RuleCount */

/**
 * @typedef {object} FindingPage
 * @property {number} total
 * @property {Finding[]} findings
 * @property {string[]} ids
 * @property {number | null} found
 * @property {RuleCount[]} rules
 * @property {string | null} slip
 * @property {{ foliage: number, findings: number, hints: number, unjudged: number, notes: string[] }} summary
 */

/**
 * @typedef {object} Pass
 * @property {boolean | null} [enabled]
 * @property {string[]} [objects]
 * @property {boolean} [base]
 * @property {string | null} [color]
 * @property {boolean} [lit]
 * @property {string | null} [material]
 * @property {number | null} [outline]
 * @property {string | null} [units]
 * @property {number | null} [offset]
 * @property {string | null} [cull]
 * @property {string | null} [depth]
 * @property {string | null} [blend]
 * @property {string | null} [shader]
 */

/**
 * @typedef {object} Look
 * @property {string} [background]
 * @property {boolean} [unlit]
 * @property {Pass[]} [passes]
 * @property {string[]} [debug]
 * @property {string} [animation]
 * @property {boolean} [batches]
 */

/** @typedef {"scene" | "motion" | "findings" | "selection"} Layer */
/** @typedef {{ every?: number, phase?: number, volatile?: boolean, hidden?: boolean }} Pace */

/**
 * @typedef {{ orbit: Point } | { pan: Point } | { zoom: { by: number, at: Point } } | { grab: Point }
 *   | { turn: Point } | { fly: string[] }} Move
 */

/**
 * @typedef {object} FrameParams
 * @property {Point} [size]
 * @property {number} [density]
 * @property {Look} [look]
 * @property {number} [time]
 * @property {Selection} [findings]
 * @property {string[]} [selected]
 * @property {Partial<Record<Layer, Pace>>} [layers]
 * @property {Move[]} [moves]
 * @property {boolean} [draft]
 */

/** @typedef {{ layer: Layer, size: Point, patch: { at: Point, image: string } | null }} Drawn */

/**
 * @typedef {object} About
 * @property {string} adapter
 * @property {{ name: string, seconds: number }[]} animations
 * @property {Pass[]} passes
 * @property {string[]} materials
 * @property {Record<string, string>} batches
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Frame
 * @property {Drawn[]} layers
 * @property {boolean} again
 * @property {boolean} coarse
 * @property {Vector[]} axes
 * @property {{ id: string, at: Point, arrow: Point | null }[]} pins
 * @property {About} [about]
 */

/** @typedef {{ id: string, ground: Vector | null, ring: Point[] }} Hit */

/**
 * @typedef {object} ObjectInfo
 * @property {string} id
 * @property {string} name
 * @property {string} path
 * @property {{ translation?: Vector, matrix?: number[] }} transform
 */

/**
 * @typedef {object} MergeReport
 * @property {{ name: string, id: string, instances: number }[]} batches
 * @property {{ object: string, reason: string }[]} skipped
 * @property {{ draws_before: number, draws_after: number }} summary
 */

/** @typedef {`terrain/${"paint" | "erase" | "raise" | "lower" | "flatten" | "smooth"}`} StrokeMethod */
/** @typedef {{ revision: number }} Change */

/**
 * The answer of each method.
 * @typedef {Record<StrokeMethod | "terrain/set" | `world/${"edit" | "undo" | "redo" | "keep"}`, Change>
 *   & Record<`world/${"watch" | "preview" | "follow"}`, Listing> & {
 *   "initialize": object,
 *   "world/list": Listing[],
 *   "world/close": object,
 *   "world/save": { written: string[] },
 *   "world/query": { objects: ObjectInfo[] },
 *   "foliage/fix": { fixed: Finding[], findings: Finding[] },
 *   "merge/merge": MergeReport & Change,
 *   "merge/unmerge": MergeReport & Change,
 *   "terrain/info": { tile_size: number, textures: string[] },
 *   "view/frame": Frame,
 *   "view/pick": Hit | null,
 *   "view/findings": FindingPage,
 *   "view/swatches": { texture: string, image: string }[],
 * }} Answers
 */

export const CODES = { unauthorized: 1, conflict: 5, cancelled: -32800, disconnected: 0 };
