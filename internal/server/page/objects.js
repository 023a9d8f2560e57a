import { get } from "./api.js";
import { count, h } from "./dom.js";
import { here, param } from "./route.js";
import { blank, chosenCluster, describe, failure, filterChip, limit, menu, more, picker, place, search, toolbar, yaml } from "./widgets.js";

/** @import {API, View} from "./types.js" */

const step = 200;

/** @param {API["object"]} shown */
const manifest = (shown) =>
  h("section", { class: "card pane" },
    h("header", {},
      h("h2", {}, describe(shown.object)),
      h("p", { class: "muted" }, `Applied by ${shown.owner.replace("/", " ")}`, shown.file && " · written at ", shown.file && h("code", {}, place(shown)))),
    yaml(shown.yaml));

/** @returns {View} */
export function objects() {
  const cluster = menu("cluster", "Cluster");
  const kind = menu("kind", "Kind", { id: "" });
  const words = search("q", "Search names, fields and values");
  return {
    controls: toolbar("Rendered objects", cluster, kind, words),
    async draw(status, signal) {
      const name = chosenCluster(status);
      cluster.offer(status.repository?.clusters ?? [], name);
      words.follow();
      const query = { cluster: name, template: param("template"), owner: param("owner"), kind: param("kind"), q: param("q"), limit: limit(step) };
      const { total, items, kinds } = await get("objects", query, signal);
      kind.offer(["", ...kinds]);
      const id = param("id") || items[0]?.id;
      const detail = id
        ? await get("object", { cluster: name, id }, signal).then(manifest, (error) => h("div", {}, failure(error)))
        : blank("No object matches", "Change the search or the filters to see more.");
      return h("div", { class: "split" },
        h("section", { class: "card pane" },
          h("header", { class: "muted" }, `${count(total, "object")} `, filterChip("template"), filterChip("owner")),
          h("div", { class: "scrolls" },
            picker(items.map((item) => ({
              href: here({ id: item.id }), name: item.object.name, current: item.id === id, tag: item.template,
              detail: [item.object.kind, item.object.namespace].filter(Boolean).join(" · "),
            }))),
            more(items.length, total, step))),
        detail);
    },
  };
}
