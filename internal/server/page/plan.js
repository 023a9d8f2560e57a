import { get } from "./api.js";
import { count, fill, h } from "./dom.js";
import { findingCard } from "./findings.js";
import { go, here, param } from "./route.js";
import { badge, blank, clusterList, describe, figure, limit, menu, more, toolbar } from "./widgets.js";

/** @import {Change, Plan, View} from "./types.js" */

const step = 100;

/** @type {Record<string, {tone: string, label: string}>} */
const actions = {
  delete: { tone: "error", label: "Deleted" },
  replace: { tone: "error", label: "Replaced" },
  unknown: { tone: "warning", label: "Unknown" },
  move: { tone: "info", label: "Moved" },
  update: { tone: "info", label: "Updated" },
  keep: { tone: "warning", label: "Left behind" },
  create: { tone: "ok", label: "Created" },
};

/**
 * @param {unknown} value
 * @param {"del" | "ins"} tag
 */
const side = (value, tag) =>
  h("td", {}, value === undefined ? h("span", { class: "muted" }, "not set") : h(tag, {}, JSON.stringify(value, null, 2)));

/** @param {Change} change */
const changeCard = (change) =>
  h("article", { class: "card change" },
    h("header", {},
      badge(change.action, actions[change.action]?.tone), h("strong", {}, describe(change.object)),
      change.restarts && badge("restarts its pods"), clusterList(change.clusters)),
    change.from && change.owner && h("p", {}, `From ${describe(change.from)} to ${describe(change.owner)}`),
    change.reason && h("p", { class: "muted" }, change.reason),
    change.fields && h("table", { class: "fields" },
      h("tr", {}, ...["Field", "Before", "After"].map((title) => h("th", { scope: "col" }, title))),
      ...change.fields.map((field) => h("tr", {}, h("td", {}, field.path), side(field.before, "del"), side(field.after, "ins")))));

/**
 * @param {Plan} result
 * @param {string} base
 */
function report(result, base) {
  const cluster = param("cluster");
  const concerns = (/** @type {{clusters?: string[]}} */ { clusters }) => !cluster || !clusters || clusters.includes(cluster);
  const [changes, findings] = [result.changes.filter(concerns), result.findings.filter(concerns)];
  if (changes.length + findings.length === 0) return blank("No changes", `The files give ${cluster || "every cluster"} what ${base} does.`);
  const total = (/** @type {string} */ action) =>
    changes.reduce((sum, change) => sum + (change.action !== action ? 0 : cluster ? 1 : change.clusters.length), 0);
  const errors = findings.filter((finding) => finding.severity === "error");
  const cards = [...findings.map((finding) => () => findingCard(finding)), ...changes.map((change) => () => changeCard(change))];
  const shown = cards.slice(0, limit(step));
  return h("div", { class: "scrolls" }, h("div", { class: "stack" },
    errors.length > 0 && h("div", { class: "notice error" }, h("strong", {},
      errors.some((finding) => finding.code === "data-loss") ? "This change would lose data." : `This change has ${count(errors.length, "error")}.`)),
    h("div", { class: "figures" }, ...Object.entries(actions).map(([action, { label, tone }]) =>
      (total(action) > 0 || ["delete", "update", "create"].includes(action)) && figure(label, total(action), tone))),
    ...shown.map((card) => card()),
    more(shown.length, cards.length, step)));
}

/** @returns {View} */
export function plan() {
  const cluster = menu("cluster", "Cluster");
  const revisions = h("datalist", { id: "revisions" });
  const base = h("input", { name: "base", list: "revisions", placeholder: "HEAD", spellcheck: "false", autocomplete: "off", "aria-keyshortcuts": "/" });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    last = undefined;
    go(here({ base: base.value.trim(), limit: "" }));
  };
  // Outside Git there are none, and the plan says so.
  get("revisions", {}).then((names) => fill(revisions, ...names.map((value) => h("option", { value }))), () => {});
  /** @type {{key: string, result: Plan} | undefined} */
  let last;
  return {
    controls: toolbar("Plan", cluster,
      h("form", { class: "actions", onsubmit }, h("label", { class: "menu" }, h("span", {}, "Against"), base), revisions, h("button", {}, "Compare"))),
    async draw({ repository }, signal) {
      cluster.offer(["", ...(repository?.clusters ?? [])]);
      if (document.activeElement !== base) base.value = param("base");
      const revision = param("base") || "HEAD";
      const key = `${repository?.reading} ${revision}`;
      if (last?.key !== key) last = { key, result: await get("plan", { base: revision }, signal) };
      return report(last.result, revision);
    },
  };
}
