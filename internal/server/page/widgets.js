import { Refusal } from "./api.js";
import { count, fill, h } from "./dom.js";
import { withArrows } from "./keys.js";
import { go, here, param } from "./route.js";

/** @import {Child} from "./dom.js" */
/** @import {Query} from "./api.js" */
/** @import {Advice, Position, Ref, Status} from "./types.js" */

/** @param {{namespace?: string, name: string}} ref */
export const nameOf = (ref) => (ref.namespace ? `${ref.namespace}/${ref.name}` : ref.name);

/** @param {Ref} ref */
export const describe = (ref) => `${ref.kind} ${nameOf(ref)}`;

/** @param {Position} at */
export const place = (at) => [at.file, at.line].filter(Boolean).join(":");

/**
 * The cluster that the URL names, else the first.
 * @param {Status} status
 */
export const chosenCluster = (status) => param("cluster") || (status.repository?.clusters[0] ?? "");

/**
 * @param {string} text
 * @param {string} [tone] ok, info, warning or error
 */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/**
 * @param {string} title
 * @param {...Child} text
 */
export const blank = (title, ...text) => h("div", { class: "blank" }, h("h2", {}, title), h("p", {}, ...text));

/**
 * @param {string} title
 * @param {...Child} controls
 */
export const toolbar = (title, ...controls) => h("div", { class: "toolbar" }, h("h1", {}, title), ...controls);

/**
 * @param {string} label
 * @param {number} value
 * @param {string} [tone] It shows only if the value is not zero.
 * @param {string} [href]
 */
export const figure = (label, value, tone = "", href) =>
  h(href ? "a" : "div", { class: `figure ${value ? tone : ""}`, href, "data-key": label },
    h("strong", {}, value.toLocaleString("en")), h("span", {}, label));

/** @param {Advice} advice */
export const explanation = (advice) =>
  h("div", { class: "notice error", role: "alert" },
    h("strong", {}, advice.summary),
    advice.suggestion && h("p", {}, advice.suggestion),
    advice.raw !== advice.summary && h("details", { open: advice.raw.length < 300 }, h("summary", {}, "What the server said"), h("pre", {}, advice.raw)));

/** @param {unknown} error */
export function failure(error) {
  const text = error instanceof Error ? error.message : String(error);
  const summary = text.charAt(0).toUpperCase() + text.slice(1);
  return explanation((error instanceof Refusal && error.advice) || { summary, raw: summary });
}

/**
 * A text field for a parameter of the URL.
 * @param {string} name
 * @param {string} label
 */
export function search(name, label) {
  const input = h("input", { type: "search", name, placeholder: label, "aria-label": label, "aria-keyshortcuts": "/", value: param(name), spellcheck: "false" });
  let timer = 0;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => input.isConnected && go(here({ [name]: input.value, limit: "" }), "replaceState"), 120);
  });
  return Object.assign(input, {
    /** Takes the URL's value, unless someone is typing. */
    follow() {
      if (document.activeElement !== input) input.value = param(name);
    },
  });
}

/**
 * A menu for a parameter of the URL.
 * @param {string} name
 * @param {string} label
 * @param {Query} [alongside] What else to change with it.
 */
export function menu(name, label, alongside = {}) {
  const select = h("select", { name, onchange: () => go(here({ [name]: select.value, limit: "", ...alongside })) });
  let offered = "";
  return Object.assign(h("label", { class: "menu" }, h("span", {}, label), select), {
    /**
     * @param {string[]} values The empty one stands for all.
     * @param {string} [chosen]
     */
    offer(values, chosen = param(name)) {
      const all = [...new Set([...values, chosen])];
      // New options would close the menu under someone's hand.
      if (offered !== String(all)) fill(select, ...all.map((value) => h("option", { value }, value || "All")));
      offered = String(all);
      select.value = chosen;
    },
  });
}

/**
 * A filter that a link has set, with a way to drop it.
 * @param {string} name
 */
export const filterChip = (name) =>
  param(name) && h("a", { class: "chip", href: here({ [name]: "" }), title: `Show every ${name}` }, `${name}: ${param(name)} ×`);

/** @param {number} step */
export const limit = (step) => Number(param("limit")) || step;

/**
 * @param {number} shown
 * @param {number} total
 * @param {number} step
 */
export const more = (shown, total, step) =>
  shown < total &&
  h("button", { class: "more", "data-key": "more", onclick: () => go(here({ limit: shown + step }), "replaceState") },
    `Show more (${shown.toLocaleString("en")} of ${total.toLocaleString("en")})`);

/** @param {string[]} clusters */
export const clusterList = (clusters) =>
  h("span", { class: "muted", title: clusters.join(", ") }, clusters.length > 4 ? count(clusters.length, "cluster") : clusters.join(", "));

/**
 * A list of objects to pick from.
 * @param {{href: string, name: string, detail: string, tag?: string, current: boolean}[]} items
 */
export const picker = (items) =>
  withArrows(h("ul", { class: "picker" }, ...items.map((item) =>
    h("li", {}, h("a", { href: item.href, "data-key": item.href, "aria-current": item.current && "true" },
      h("span", {}, h("strong", {}, item.name), h("small", {}, item.detail)), item.tag && badge(item.tag))))));

/**
 * Lines of YAML, with their keys and comments set off.
 * @param {{text: string, label?: string | number, mark?: string}[]} lines
 */
export const code = (lines) =>
  h("pre", { class: "code", tabindex: 0 }, ...lines.map(({ text, label = "", mark = "" }) => {
    const [, indent = "", key = "", rest = text] = /^(\s*(?:- )*)([^\s#][^\s]*?:)(\s.*|)$/.exec(text) ?? [];
    return h("span", { class: `line ${mark}`, "data-label": label },
      indent, key && h("span", { class: "key" }, key), h("span", { class: /^\s*#/.test(rest) && "muted" }, rest), "\n");
  }));

/** @param {string} text */
export const yaml = (text) => code(text.trimEnd().split("\n").map((line, i) => ({ text: line, label: i + 1 })));
