import { get } from "./api.js";
import { count, h } from "./dom.js";
import { editor } from "./editor.js";
import { go, here, param, redraw } from "./route.js";
import { badge, blank, describe, failure, menu, picker, search, toolbar } from "./widgets.js";

/** @import {Kind, LiveList, Target, Verdict, View} from "./types.js" */

/** @param {Kind} kind */
const label = ({ kind, group }) => (group ? `${kind}.${group}` : kind);

/**
 * @param {LiveList} list
 * @param {string} kind
 */
const listing = ({ items, more }, kind) => [
  h("header", { class: "muted" }, more ? `The first ${items.length}. Pick a namespace, or search.` : count(items.length, "object")),
  h("div", { class: "scrolls" }, picker(items.map(({ namespace, name, tool }) => {
    const id = `${namespace}/${name}`;
    return { href: here({ id }), name, detail: [kind, namespace].filter(Boolean).join(" · "), tag: tool, current: id === param("id") };
  }))),
];

/** @returns {View} */
export function live() {
  const kindMenu = menu("kind", "Kind", { id: "" });
  const namespaceMenu = menu("namespace", "Namespace");
  const words = search("q", "Search names");
  const context = h("span", { class: "actions context" });
  /** @type {[Kind[], string[]] | undefined} */
  let choices;
  /** The editor is kept while the list beside it changes, so that a draft is not lost. @type {{key: string, element: HTMLElement} | undefined} */
  let open;
  /** @type {HTMLElement | undefined} */
  let news;

  /** @param {{verdict: Verdict, deleted: boolean}} [made] */
  const reload = (made) => {
    open = undefined;
    news = made && h("div", { class: `notice ${made.verdict.requiresAck ? "warning" : "ok"}`, role: "status" },
      h("strong", {}, `${made.deleted ? "Deleted" : "Changed"} ${describe(made.verdict.object)}.`), made.verdict.headline && h("p", {}, made.verdict.headline));
    if (made?.deleted) go(here({ id: "" }));
    else redraw();
  };

  const controls = toolbar("Live", context, kindMenu, namespaceMenu, words);
  return {
    controls,
    async draw({ cluster }, signal) {
      controls.hidden = !cluster;
      if (!cluster) return blank("No live cluster", "Set ", h("code", {}, "KUBECONFIG"), ", or start the server with ", h("code", {}, "--kubeconfig"), ".");
      context.replaceChildren(badge(cluster.context, "info"), cluster.allowWrites ? badge("writes allowed", "warning") : badge("read-only"));
      choices ??= await Promise.all([
        get("live/kinds", {}),
        // Someone who may not list namespaces still has their own.
        get("live/objects", { kind: "Namespace" }).then(({ items }) => items.map((item) => item.name), () => [cluster.namespace]),
      ]);
      const chosen = param("kind") || "Deployment.apps";
      const [kind = "", ...group] = chosen.split(".");
      kindMenu.offer(choices[0].map(label), chosen);
      namespaceMenu.offer(["", ...choices[1]]);
      words.follow();

      const [namespace = "", name = ""] = param("id").split("/");
      /** @type {Target} */
      const target = { kind, group: group.join("."), namespace, name };
      const key = JSON.stringify(target);
      const alone = (/** @type {unknown} */ error) => h("div", { class: "inset" }, failure(error));
      const [list, element] = await Promise.all([
        get("live/objects", { ...target, namespace: param("namespace"), name: param("q") }, signal).then((found) => listing(found, kind), (error) => [alone(error)]),
        !name
          ? blank("Pick an object", "See who manages it, and what would become of a change before you make it.")
          : open?.key === key
            ? open.element
            : get("live/object", target, signal).then((object) => (open = { key, element: editor(object, target, cluster.allowWrites, reload) }).element, alone),
      ]);
      const told = news;
      news = undefined;
      return h("div", { class: "stack fills" }, told, h("div", { class: "split" }, h("section", { class: "card pane" }, ...list), element));
    },
  };
}
