// Lays a directed graph out in columns, each node to the right of those that lead to it.

export const box = { width: 208, height: 54 };
const gap = { x: 72, y: 14 };
const margin = 24;
/** The height of the lane that a long edge takes through a column. */
const lane = 6;
const trunkFrom = 8;

/** @typedef {{from: string, to: string}} Edge */
/** @typedef {{x: number, y: number, height: number, before: Slot[], after: number}} Slot Its y is that of its middle. */

/**
 * Gives each node the length of the longest chain that leads to it. An edge that closes a circle does not count.
 * @param {string[]} ids
 * @param {Edge[]} edges
 */
function depths(ids, edges) {
  const into = Map.groupBy(edges, (edge) => edge.to);
  /** @type {Map<string, number>} */
  const depth = new Map();
  /** @type {(id: string) => number} */
  const visit = (id) => {
    if (!depth.has(id)) {
      depth.set(id, -1);
      depth.set(id, Math.max(0, ...(into.get(id) ?? []).map((edge) => visit(edge.from) + 1)));
    }
    return depth.get(id) ?? 0;
  };
  ids.forEach(visit);
  return depth;
}

/**
 * Puts each slot of a column as near as it can be to those that lead to it.
 * @param {Slot[]} column
 */
function stack(column) {
  const wish = (/** @type {Slot} */ slot) => slot.before.reduce((sum, other) => sum + other.y, 0) / (slot.before.length || 1);
  let top = margin;
  for (const slot of column.toSorted((a, b) => wish(a) - wish(b))) {
    slot.y = Math.max(wish(slot), top + slot.height / 2);
    top = slot.y + slot.height / 2 + gap.y;
  }
}

/**
 * @param {Slot[]} slots
 * @returns {string} An SVG path from the right side of the first to the left side of the last.
 */
const curve = (slots) =>
  slots.map((slot, i) => {
    const last = slots[i - 1];
    if (!last) return `M${slot.x + box.width},${slot.y}`;
    const middle = slot.x - gap.x / 2;
    // Many long curves from one node would blur into a fan, so they share a trunk.
    const bend = last.after > trunkFrom
      ? `H${middle}V${slot.y}H${slot.x}`
      : `C${middle},${last.y} ${middle},${slot.y} ${slot.x},${slot.y}`;
    return i < slots.length - 1 ? `${bend}h${box.width}` : bend;
  }).join("");

/**
 * @template {Edge} E
 * @param {string[]} ids
 * @param {E[]} edges Both ends of each are among the ids.
 */
export function layout(ids, edges) {
  const depth = depths(ids, edges);
  /** @type {Slot[][]} */
  const columns = [];
  /** @type {Map<string, Slot>} */
  const slots = new Map();
  // In a later column than its own, a node has a lane, which all of its long edges share.
  const slot = (/** @type {string} */ id, column = depth.get(id) ?? 0) => {
    const key = `${column} ${id}`;
    const made = slots.get(key) ?? { x: margin + column * (box.width + gap.x), y: 0, height: column === depth.get(id) ? box.height : lane, before: [], after: 0 };
    if (!slots.has(key)) (columns[column] ??= []).push(made);
    slots.set(key, made);
    return made;
  };
  const leading = new Set(edges.map((edge) => edge.from));
  for (const id of ids.toSorted((a, b) => Number(leading.has(b)) - Number(leading.has(a)))) slot(id);
  const routes = edges.map((edge) => {
    const route = [slot(edge.from)];
    for (let column = (depth.get(edge.from) ?? 0) + 1; column < (depth.get(edge.to) ?? 0); column++) route.push(slot(edge.from, column));
    route.push(slot(edge.to));
    route.reduce((last, next) => {
      next.before.push(last);
      last.after++;
      return next;
    });
    return { edge, route };
  });
  columns.forEach(stack);
  const all = [...slots.values()];
  return {
    at: (/** @type {string} */ id) => ({ x: slot(id).x, y: slot(id).y - box.height / 2 }),
    paths: routes.map(({ edge, route }) => ({ ...edge, d: curve(route) })),
    width: all.reduce((most, { x }) => Math.max(most, x), 0) + box.width + margin,
    height: all.reduce((most, { y }) => Math.max(most, y), 0) + box.height / 2 + margin,
  };
}
