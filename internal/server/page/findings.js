import { get } from "./api.js";
import { count, h } from "./dom.js";
import { param } from "./route.js";
import { badge, blank, clusterList, code, describe, filterChip, limit, menu, more, place, search, toolbar } from "./widgets.js";

/** @import {Excerpt, Finding, Position, View} from "./types.js" */

const step = 50;

/**
 * @param {string} lead
 * @param {Position} at
 * @param {Excerpt} [excerpt]
 */
const source = (lead, at, excerpt) =>
  h("figure", { class: excerpt && "source" },
    h("figcaption", {}, lead, h("code", {}, place(at))),
    excerpt && code(excerpt.lines.map((text, i) => ({ text, label: excerpt.first + i, mark: excerpt.first + i === at.line ? "marked" : "" }))));

/** @param {Finding} finding */
export const findingCard = (finding) =>
  h("article", { class: `card finding ${finding.severity}` },
    h("header", {},
      badge(finding.severity, finding.severity), h("code", {}, finding.code),
      finding.object && h("span", {}, describe(finding.object)), clusterList(finding.clusters ?? [])),
    h("h2", {}, finding.message),
    finding.file && source("", finding, finding.source),
    finding.setAt && source("The value is set at ", finding.setAt, finding.setAtSource),
    finding.hint && h("p", {}, h("strong", {}, "Fix: "), finding.hint));

/** @returns {View} */
export function findings() {
  const cluster = menu("cluster", "Cluster");
  const severity = menu("severity", "Severity");
  const words = search("q", "Search findings");
  return {
    controls: toolbar("Findings", cluster, severity, words),
    async draw({ repository }, signal) {
      cluster.offer(["", ...(repository?.clusters ?? [])]);
      severity.offer(["", "error", "warning", "info"]);
      words.follow();
      const query = { cluster: param("cluster"), template: param("template"), severity: param("severity"), q: param("q") };
      const { total, items } = await get("findings", { ...query, limit: limit(step) }, signal);
      const unfinished = !repository || repository.error || repository.checked < repository.clusters.length;
      const none = unfinished
        ? blank("No findings so far", "Not every cluster has been checked.")
        : Object.values(query).some(Boolean)
          ? blank("No finding matches", "Change the filters to see more.")
          : blank("Nothing to report", "Every cluster renders, and its API server would take every object.");
      return h("div", { class: "scrolls" }, h("div", { class: "stack" },
        h("p", { class: "muted" }, total > 0 && `${count(total, "finding")} `, filterChip("template")),
        total === 0 && none,
        ...items.map(findingCard),
        more(items.length, total, step)));
    },
  };
}
