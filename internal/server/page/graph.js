import { get, url } from "./api.js";
import { count, h, svg } from "./dom.js";
import { withArrows } from "./keys.js";
import { box, layout } from "./layout.js";
import { here, param } from "./route.js";
import { badge, blank, chosenCluster, describe, menu, toolbar } from "./widgets.js";

/** @import {GraphNode, View} from "./types.js" */
/** @typedef {{from: string, to: string, applies: boolean}} Edge */

const states = {
  failed: { tone: "error", text: "does not render" },
  incomplete: { tone: "info", text: "not fully rendered" },
  missing: { tone: "warning", text: "not in the repository" },
  disabled: { tone: "off", text: "disabled" },
};

/**
 * A node that waits for a sibling is tied to their parent through that one, which saves a line.
 * @param {GraphNode[]} nodes
 * @returns {Edge[]}
 */
function edgesOf(nodes) {
  const parents = new Map(nodes.map((node) => [node.id, node.parent]));
  return nodes.flatMap(({ id, parent, dependsOn = [] }) => [
    ...dependsOn.map((from) => ({ from, to: id, applies: false })),
    ...(parent && !dependsOn.some((other) => parents.get(other) === parent) ? [{ from: parent, to: id, applies: true }] : []),
  ]);
}

/**
 * Gives some nodes with all that come before them, and all that come after.
 * @param {string[]} ids
 * @param {Edge[]} edges
 */
function chain(ids, edges) {
  const reach = (/** @type {"from" | "to"} */ near, /** @type {"from" | "to"} */ far) => {
    const leaving = Map.groupBy(edges, (edge) => edge[near]);
    const found = new Set(ids);
    for (const id of found) leaving.get(id)?.forEach((edge) => found.add(edge[far]));
    return [...found];
  };
  return new Set([...reach("to", "from"), ...reach("from", "to")]);
}

/**
 * @param {GraphNode[]} nodes
 * @param {Edge[]} edges
 * @param {string} [selected]
 */
function picture(nodes, edges, selected) {
  const { at, paths, width, height } = layout(nodes.map((node) => node.id), edges);
  const lit = selected ? chain([selected], edges) : undefined;
  const shade = (/** @type {string[]} */ ...ids) => (!lit ? "" : ids.every((id) => lit.has(id)) ? "lit" : "dim");
  const shorten = (/** @type {string} */ text) => (text.length > 25 ? `${text.slice(0, 12)}…${text.slice(-12)}` : text);
  const draw = (/** @type {GraphNode} */ { id, object, objects, state }) =>
    svg("a", {
      href: here({ node: id === selected ? "" : id }), class: `node ${state ? states[state].tone : "ok"} ${shade(id)}`,
      transform: `translate(${at(id).x} ${at(id).y})`, "data-key": id, "aria-current": id === selected && "true",
    },
    svg("title", {}, describe(object)),
    svg("rect", { ...box, rx: 9 }),
    svg("circle", { cx: 16, cy: 19, r: 4 }),
    svg("text", { x: 27, y: 23.5, class: "name" }, shorten(object.name)),
    svg("text", { x: 12, y: 42 }, `${object.kind} · ${state ? states[state].text : count(objects, "object")}`));
  return withArrows(svg("svg", { class: "graph", width, height, role: "group", "aria-label": "Dependency graph" },
    svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" },
      svg("path", { d: "M0 0L8 4L0 8z" })),
    ...paths.map(({ d, from, to, applies }) => svg("path", { d, class: `edge ${applies ? "applies" : ""} ${shade(from, to)}`, "marker-end": "url(#arrow)" })),
    ...nodes.map(draw)));
}

/**
 * @param {GraphNode} node
 * @param {GraphNode[]} nodes
 * @param {string} cluster
 */
function details(node, nodes, cluster) {
  const related = (/** @type {string} */ title, /** @type {(other: GraphNode) => unknown} */ test) =>
    nodes.some(test) && h("section", {}, h("h3", {}, title),
      h("ul", {}, ...nodes.filter(test).map((other) => h("li", {}, h("a", { href: here({ node: other.id }) }, other.object.name)))));
  return h("aside", { class: "card details stack" },
    h("div", {}, h("h2", {}, node.object.name), h("p", { class: "muted" }, `${node.object.kind} in ${node.object.namespace}`)),
    node.state && h("p", {}, badge(states[node.state].text, states[node.state].tone)),
    h("p", { class: "actions" },
      h("a", { class: "button", href: url("/objects", { cluster, owner: node.id }) }, count(node.objects, "object")),
      h("a", { class: "button", href: url("/findings", { cluster, template: node.template }) }, "Findings")),
    related("Applied by", (other) => other.id === node.parent),
    related("Waits for", (other) => node.dependsOn?.includes(other.id)),
    related("Needed by", (other) => other.dependsOn?.includes(node.id)));
}

/** @returns {View} */
export function graph() {
  const cluster = menu("cluster", "Cluster");
  const template = menu("template", "Around", { node: "" });
  return {
    controls: toolbar("Dependencies", cluster, template),
    async draw(status, signal) {
      const name = chosenCluster(status);
      cluster.offer(status.repository?.clusters ?? [], name);
      const { nodes } = await get("graph", { cluster: name }, signal);
      template.offer(["", ...nodes.map((node) => node.template ?? "").sort()]);
      const edges = edgesOf(nodes);
      const kept = chain(nodes.filter((node) => [node.template, ""].includes(param("template"))).map((node) => node.id), edges);
      if (kept.size === 0) return blank("Nothing to draw", `No Kustomization of ${name} matches.`);
      const selected = nodes.find((node) => node.id === param("node") && kept.has(node.id));
      const drawing = picture(nodes.filter((node) => kept.has(node.id)), edges.filter((edge) => kept.has(edge.from) && kept.has(edge.to)), selected?.id);
      return h("div", { class: "stack fills" },
        h("div", { class: "beside" }, h("div", { class: "card canvas scrolls" }, drawing), selected && details(selected, nodes, name)),
        h("p", { class: "legend" }, "Flux goes from left to right. A solid arrow leads to what waits, and a dashed one to what is applied."));
    },
  };
}
