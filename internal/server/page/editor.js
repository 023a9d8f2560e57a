// One live object, with its owners and the ways to change it.

import { fill, h } from "./dom.js";
import { confirmWrite, gapList } from "./review.js";
import { badge, describe, failure, nameOf, yaml } from "./widgets.js";

/** @import {LiveObject, Owner, Proposal, Target, Verdict} from "./types.js" */

/** @param {Owner} owner */
function ownerLine({ tool, kind, through, syncPolicy, ...ref }) {
  const setting = (/** @type {string} */ name, /** @type {boolean | null | undefined} */ on) =>
    typeof on === "boolean" && badge(`${name} ${on ? "on" : "off"}`);
  return h("p", { class: "actions" },
    h("span", {}, "Managed by ", h("strong", {}, `${tool} ${kind} ${nameOf(ref)}`), through && `, through ${describe(through)}`),
    syncPolicy?.suspended && badge("suspended", "warning"),
    setting("self-heal", syncPolicy?.selfHeal), setting("prune", syncPolicy?.prune),
    syncPolicy?.interval && badge(`every ${syncPolicy.interval}`));
}

/**
 * @param {LiveObject} object
 * @param {Target} target
 * @param {boolean} allowWrites
 * @param {(made?: {verdict: Verdict, deleted: boolean}) => void} reload
 */
export function editor(object, target, allowWrites, reload) {
  const actions = h("div", { class: "actions" });
  const trouble = h("div", { class: "trouble" });
  const content = h("div", { class: "content" });
  let judging = false;

  const propose = async (/** @type {Omit<Proposal, keyof Target>} */ write) => {
    if (judging) return;
    judging = true;
    fill(trouble);
    actions.ariaBusy = "true";
    try {
      const verdict = await confirmWrite({ ...target, ...write }, allowWrites);
      if (verdict) reload({ verdict, deleted: Boolean(write.delete) });
    } catch (error) {
      fill(trouble, failure(error));
    }
    judging = false;
    actions.ariaBusy = "false";
  };

  function view() {
    const replicas = h("input", { type: "number", name: "replicas", min: 0, required: true, value: object.replicas });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      void propose({ replicas: replicas.valueAsNumber });
    };
    fill(actions,
      h("button", { name: "edit", "data-key": "edit", onclick: edit }, "Edit"),
      object.replicas !== undefined && h("form", { class: "actions", onsubmit },
        h("label", { class: "menu" }, h("span", {}, "Replicas"), replicas), h("button", { name: "scale" }, "Scale…")),
      h("button", { name: "delete", onclick: () => propose({ delete: true }) }, "Delete…"),
      h("button", { name: "reload", class: "quiet", "data-key": "reload", onclick: () => reload() }, "Reload"));
    fill(trouble);
    fill(content, yaml(object.yaml));
  }

  function edit() {
    const text = h("textarea", { name: "manifest", "aria-label": "Manifest", spellcheck: "false", wrap: "off" }, object.yaml);
    const review = () => propose({ manifest: text.value, basis: object.basis });
    text.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && review());
    fill(actions,
      h("button", { name: "review", class: "primary", title: "Ctrl+Enter", onclick: review }, "Review…"),
      h("button", { "data-key": "edit", onclick: view }, "Discard"),
      object.yaml.includes("***") && h("span", { class: "muted" }, "A value shown as *** is kept unless you replace it."));
    fill(content, text);
    text.setSelectionRange(0, 0);
    text.focus();
  }

  view();
  return h("section", { class: "card pane" },
    h("header", { class: "stack" },
      h("h2", {}, describe(object.object)),
      ...object.owners.map(ownerLine),
      object.owners.length === 0 && !object.missing && h("p", { class: "muted" }, "No GitOps tool or Helm release manages it."),
      object.controller && h("p", { class: "muted" }, `Its controller is ${describe(object.controller)}.`),
      object.missing && gapList(object.missing),
      actions, trouble),
    content);
}
