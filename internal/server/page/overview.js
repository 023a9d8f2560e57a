import { get, url } from "./api.js";
import { count, h } from "./dom.js";
import { withArrows } from "./keys.js";
import { param } from "./route.js";
import { blank, figure, limit, menu, more, search, toolbar } from "./widgets.js";

/** @import {Child} from "./dom.js" */
/** @import {Cell, Row, View} from "./types.js" */

/** How many cells are drawn at first, which keeps a large fleet quick. */
const cellsAtOnce = 3000;
/** Past this many columns, a cell is only a mark. */
const manyColumns = 9;

/** @param {Cell} cell */
function verdict({ errors, warnings, unchecked, state, objects = 0 }) {
  if (errors) return { tone: "error", mark: "✕", text: count(errors, "error") };
  if (state === "failed") return { tone: "error", mark: "✕", text: "does not render" };
  if (warnings) return { tone: "warning", mark: "!", text: count(warnings, "warning") };
  if (unchecked) return { tone: "info", mark: "?", text: `${unchecked} unchecked` };
  if (state === "incomplete") return { tone: "info", mark: "?", text: "partly rendered" };
  if (state === "disabled") return { tone: "off", mark: "–", text: "disabled" };
  return { tone: "ok", mark: "✓", text: count(objects, "object") };
}

/**
 * A cell leads to its findings if it has any, and else to its objects.
 * @param {Cell} cell
 * @param {string} cluster
 * @param {string} template It is empty for the whole cluster.
 * @param {boolean} worded
 */
function cellLink(cell, cluster, template, worded) {
  const { tone, mark, text } = verdict(cell);
  const counted = cell.errors || cell.warnings || cell.unchecked;
  const href = counted ? url("/findings", { cluster, template }) : tone === "error" ? url("/findings", { cluster }) : url("/objects", { cluster, template });
  const title = `${template ? `${template} on ` : ""}${cluster}: ${text}`;
  return h("a", { class: `cell ${tone}`, href, title, "aria-label": title, "data-key": `${cluster} ${template}` }, h("b", {}, mark), worded && text);
}

/**
 * One side of the table: a cluster, a template, or all templates together.
 * @typedef {{head: Child[], row?: Row, template?: string}} Side
 */

/**
 * @param {Side[]} down
 * @param {Side[]} across
 * @param {string} corner
 */
function table(down, across, corner) {
  const worded = across.length <= manyColumns;
  const edge = (/** @type {Side} */ side) => (side.template === "" ? "total" : "");
  const cell = (/** @type {Side} */ a, /** @type {Side} */ b) => {
    const { row, template = "" } = { ...a, ...b };
    const found = template ? Object.hasOwn(row?.cells ?? {}, template) && row?.cells?.[template] : row;
    const content = row?.kubernetes && found && cellLink(found, row.name, template, worded || !template);
    return h("td", { class: `${edge(b)} ${row?.pending ? "pending" : ""}` },
      content || h("span", { class: "muted" }, row?.kubernetes ? worded && "not used" : !template && "checking…"));
  };
  return withArrows(h("table", { class: worded ? "matrix" : "matrix dense" },
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, corner),
      ...across.map((side) => h("th", { scope: "col", class: edge(side) || "column" }, h("span", {}, ...side.head))))),
    h("tbody", {}, ...down.map((side) => h("tr", {}, h("th", { scope: "row" }, ...side.head), ...across.map((other) => cell(side, other)))))));
}

/**
 * @param {Row} row
 * @returns {Side}
 */
const clusterSide = (row) => ({
  row,
  head: [
    h("a", { href: url("/graph", { cluster: row.name }), "data-key": row.name }, row.name),
    row.kubernetes && h("small", {}, `Kubernetes ${row.kubernetes} · Flux ${row.flux}`),
  ],
});

const legend = () =>
  h("p", { class: "legend" }, ...[["ok", "✓", "passes"], ["error", "✕", "errors"], ["warning", "!", "warnings"], ["info", "?", "not all checked"], ["off", "–", "disabled"]]
    .map(([tone, mark, text]) => h("span", { class: `cell ${tone}` }, h("b", {}, mark), text)));

/** @returns {View} */
export function overview() {
  const filter = search("q", "Filter clusters or templates");
  const which = menu("show", "Show");
  return {
    controls: toolbar("Overview", which, filter),
    async draw(_, signal) {
      filter.follow();
      which.offer(["", "Problems"]);
      const { clusters, templates, summary, project } = await get("overview", {}, signal);
      const words = param("q").toLowerCase().split(/\s+/).filter(Boolean);
      const matches = (/** @type {string} */ name) => words.some((word) => name.toLowerCase().includes(word));
      const troubled = (/** @type {Cell | undefined} */ cell) => !param("show") || (cell && ["error", "warning"].includes(verdict(cell).tone));
      // A word narrows the side that it is found on.
      const [inRows, inColumns] = [clusters.some((row) => matches(row.name)), templates.some(matches)];
      const rows = clusters.filter((row) => (inRows ? matches(row.name) : inColumns || words.length === 0) && troubled(row));
      const columns = templates.filter((name) => (!inColumns || matches(name)) && rows.some((row) => troubled(row.cells?.[name])));
      const noun = project ? "Template" : "Kustomization";
      const sides = [rows.map(clusterSide), ["", ...columns].map((template) => ({ template, head: [template || "In all"] }))];
      // A few clusters with many templates read better with the templates downwards.
      const turned = rows.length <= manyColumns && columns.length >= manyColumns;
      const [down = [], across = []] = turned ? sides.reverse() : sides;
      const step = Math.ceil(cellsAtOnce / (across.length + 10));
      const shown = down.slice(0, limit(step));
      return h("div", { class: "stack fills" },
        h("div", { class: "figures" },
          figure("Clusters", clusters.length),
          figure(`${noun}s`, templates.length),
          figure("Objects", summary.objects, "", "/objects"),
          figure("Errors", summary.errors, "error", "/findings?severity=error"),
          figure("Warnings", summary.warnings, "warning", "/findings?severity=warning"),
          figure("Unchecked", summary.unchecked, "info", "/findings?severity=info"),
          summary.silenced ? figure("Silenced", summary.silenced) : null),
        rows.length === 0
          ? blank("No cluster matches", "Change the filter to see more.")
          : h("div", { class: "card scrolls" }, table(shown, across, turned ? noun : "Cluster"), more(shown.length, down.length, step)),
        legend());
    },
  };
}
