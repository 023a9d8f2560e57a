// The answers of the API, as openapi.yaml describes them, and what a view is.

/**
 * @typedef {{repository: Repository | null, cluster: {context: string, namespace: string, allowWrites: boolean} | null}} Status
 * @typedef {{name: string, reading: number, version: number, clusters: string[], checked: number, error?: string}} Repository
 *
 * @typedef {{apiVersion: string, kind: string, namespace?: string, name: string}} Ref
 * @typedef {{file?: string, line?: number, column?: number}} Position
 * @typedef {"failed" | "incomplete" | "disabled" | "missing"} State
 *
 * @typedef {{objects?: number, errors?: number, warnings?: number, unchecked?: number, state?: State}} Cell
 * @typedef {Cell & {name: string, pending?: boolean, kubernetes?: string, flux?: string, cells?: Record<string, Cell>}} Row
 * @typedef {{clusters?: number, objects: number, errors: number, warnings: number, unchecked: number, silenced?: number}} Summary
 * @typedef {{project: boolean, templates: string[], clusters: Row[], summary: Summary}} Overview
 *
 * @typedef {{first: number, lines: string[]}} Excerpt
 * @typedef {Position & {severity: string, code: string, message: string, hint?: string, field?: string, object?: Ref,
 *   setAt?: Position, clusters?: string[], source?: Excerpt, setAtSource?: Excerpt}} Finding
 *
 * @typedef {{id: string, object: Ref, template?: string, objects: number, state?: State, parent?: string, dependsOn?: string[]}} GraphNode
 * @typedef {{id: string, object: Ref, owner: string, template?: string}} Entry
 *
 * @typedef {{action: string, object: Ref, owner?: Ref, from?: Ref, clusters: string[], reason?: string, restarts?: boolean,
 *   fields?: {path: string, before?: unknown, after?: unknown}[]}} Change
 * @typedef {{findings: Finding[], changes: Change[], summary: Summary & {changes: Record<string, number>}}} Plan
 *
 * @typedef {{group: string, kind: string, namespaced: boolean}} Kind
 * @typedef {{kind: string, group: string, namespace: string, name: string}} Target
 * @typedef {{items: {namespace: string, name: string, tool?: string}[], more: boolean}} LiveList
 * @typedef {{auto: boolean | null, selfHeal: boolean | null, prune: boolean | null, suspended: boolean | null, interval?: string}} SyncPolicy
 * @typedef {{kind: string, namespace?: string, name: string, tool: string, through?: Ref, syncPolicy?: SyncPolicy}} Owner
 * @typedef {{reason: string, grant?: {verb: string, resource: string, namespace?: string}}} Gap
 * @typedef {{object: Ref, yaml: string, basis: string, replicas?: number, owners: Owner[], controller?: Ref, missing?: Gap[]}} LiveObject
 *
 * @typedef {{outcome: string, level: string, when?: string, reason?: string}} Result
 * @typedef {{text: string, commands?: string[], fieldManager?: string}} Remedy
 * @typedef {Result & {headline?: string, requiresAck: boolean, object: Ref, resourceVersion: string,
 *   writes: (Result & {paths?: string[]})[], remedies?: Remedy[], missing?: Gap[]}} Verdict
 * @typedef {{summary: string, suggestion?: string, raw: string}} Advice
 * @typedef {{verdict: Verdict, acknowledgment: string, before: string, after: string, forbidden?: Advice}} Review
 * @typedef {Target & {manifest?: string, basis?: string, replicas?: number, delete?: boolean, fieldManager?: string}} Proposal
 */

/**
 * @typedef {object} Answers
 * @property {Status} status
 * @property {Overview} overview
 * @property {{total: number, items: Finding[]}} findings
 * @property {{nodes: GraphNode[]}} graph
 * @property {{total: number, items: Entry[], kinds: string[]}} objects
 * @property {Entry & Position & {yaml: string}} object
 * @property {Plan} plan
 * @property {string[]} revisions
 */

/**
 * @typedef {Answers & {"live/kinds": Kind[], "live/objects": LiveList, "live/object": LiveObject,
 *   "gitops/verdict": Review, "gitops/write": {verdict: Verdict}}} API
 */

/**
 * A view keeps its controls, and draws the rest anew from the URL and the server.
 * @typedef {object} View
 * @property {HTMLElement} controls
 * @property {(status: Status, signal: AbortSignal) => Promise<Node>} draw
 */

export {};
