// The dialog that puts a verdict before a write.

import { Refusal, post } from "./api.js";
import { diff } from "./diff.js";
import { fill, h } from "./dom.js";
import { badge, code, describe, explanation, failure } from "./widgets.js";

/** @import {Gap, Proposal, Remedy, Result, Review, Verdict} from "./types.js" */

/** @param {Result} result */
const toneOf = ({ level, outcome }) => (level === "will-revert" ? "error" : level === "may-revert" ? "warning" : outcome === "stays" ? "ok" : "info");

/** @param {Gap[]} gaps */
export const gapList = (gaps) =>
  h("div", { class: "notice warning" }, h("strong", {}, "Some evidence is missing"), ...gaps.map(({ reason, grant }) =>
    h("p", {}, reason, grant && ` It takes the right to ${grant.verb} ${grant.resource} ${grant.namespace ? `in ${grant.namespace}` : "cluster-wide"}.`)));

/**
 * @param {Remedy} remedy
 * @param {(fieldManager: string) => void} rejudge
 */
const remedyItem = ({ text, commands = [], fieldManager }, rejudge) =>
  h("li", {}, text,
    // Each word is kept whole, so that a line does not break inside a flag.
    ...commands.map((command) => h("pre", { class: "command" }, ...command.split(" ").flatMap((word) => [h("span", {}, word), " "]))),
    fieldManager && h("p", {}, h("button", { onclick: () => rejudge(fieldManager) }, "Use that field manager")));

/**
 * @param {Review} review
 * @param {(fieldManager: string) => void} rejudge
 */
function account({ verdict, before, after, forbidden }, rejudge) {
  const changed = after ? diff(before, after) : [];
  const fields = verdict.writes.filter((write) => write.paths);
  return [
    h("div", { class: `notice verdict ${toneOf(verdict)}` },
      h("strong", {}, verdict.headline ?? "No GitOps tool will undo this."),
      verdict.reason && h("p", {}, verdict.reason),
      verdict.when && h("p", {}, `It happens ${verdict.when}.`)),
    forbidden && explanation(forbidden),
    fields.length > 0 && h("section", {}, h("h3", {}, "What changes"),
      h("ul", { class: "writes" }, ...fields.map((write) =>
        h("li", {}, badge(write.outcome.replace("-", " "), toneOf(write)), " ", h("code", {}, write.paths?.join(", ")),
          write.reason !== verdict.reason && h("p", { class: "muted" }, write.reason)))),
      changed.length > 0 && h("div", { class: "source" }, code(changed))),
    verdict.missing && gapList(verdict.missing),
    verdict.remedies && h("section", {}, h("h3", {}, "To make it last"),
      h("ul", { class: "remedies" }, ...verdict.remedies.map((remedy) => remedyItem(remedy, rejudge)))),
  ];
}

/**
 * Shows what would become of a write, and makes it if the person confirms.
 * @param {Proposal} proposal
 * @param {boolean} allowWrites
 * @returns {Promise<Verdict | undefined>} The verdict of the write, if it was made. It rejects if the write cannot be judged.
 */
export async function confirmWrite(proposal, allowWrites) {
  const first = await post("gitops/verdict", proposal);
  const dialog = h("dialog", { "aria-labelledby": "review" });
  /** @type {Verdict | undefined} */
  let made;

  /**
   * A review that takes another's place starts unacknowledged.
   * @param {Review} review
   * @param {unknown} [error]
   */
  function show(review, error) {
    const { verdict, acknowledgment } = review;
    const possible = allowWrites && !review.forbidden;
    const agreed = h("input", { type: "checkbox", name: "acknowledge", onchange: () => (apply.disabled = !agreed.checked) });
    const cancel = h("button", { name: "cancel", onclick: () => dialog.close() }, possible ? "Cancel" : "Close");
    const write = async () => {
      apply.disabled = cancel.disabled = true;
      try {
        made = (await post("gitops/write", { ...proposal, resourceVersion: verdict.resourceVersion, acknowledgment })).verdict;
        dialog.close();
      } catch (refusal) {
        show((refusal instanceof Refusal && refusal.review) || review, refusal);
      }
    };
    const rejudge = (/** @type {string} */ fieldManager) =>
      post("gitops/verdict", { ...proposal, fieldManager }).then((next) => {
        proposal = { ...proposal, fieldManager };
        show(next);
      }, (refusal) => show(review, refusal));
    const apply = h("button", { name: "apply", class: proposal.delete || verdict.requiresAck ? "danger" : "primary", disabled: verdict.requiresAck, onclick: write },
      `${proposal.delete ? "Delete" : "Apply"}${verdict.requiresAck ? " anyway" : ""}`);
    fill(dialog,
      h("h2", { id: "review" }, `${proposal.delete ? "Delete" : "Change"} ${describe(verdict.object)}?`),
      h("div", { class: "stack" }, error !== undefined && failure(error), ...account(review, rejudge)),
      h("footer", { class: "actions" },
        possible && verdict.requiresAck && h("label", {}, agreed, " I understand what will happen"),
        !allowWrites && h("span", { class: "muted" }, "Read-only. To apply, start the server with ", h("code", {}, "--allow-writes"), "."),
        cancel, possible && apply));
    cancel.focus();
  }

  // A write that is under way cannot be called back, so its answer must be seen.
  dialog.addEventListener("cancel", (event) => dialog.querySelector("[name=cancel]:disabled") && event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  show(first);
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  return made;
}
