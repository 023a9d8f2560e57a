/** How many unchanged lines stand on each side of a change. */
const context = 2;
/** Past this many pairs of lines, a change is shown as one block. */
const mostPairs = 4_000_000;

/** @typedef {{text: string, label: string, mark: string}} Line */

/**
 * Aligns two lists by their longest common subsequence.
 * @param {string[]} a
 * @param {string[]} b
 * @returns {Line[]}
 */
function align(a, b) {
  const width = b.length + 1;
  const exact = a.length * b.length <= mostPairs;
  const lengths = new Uint16Array(exact ? (a.length + 1) * width : 0);
  const common = (/** @type {number} */ i, /** @type {number} */ j) => lengths[i * width + j] ?? 0;
  for (let i = a.length - 1; exact && i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i * width + j] = a[i] === b[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      lines.push({ text: a[i++] ?? "", label: "", mark: "" });
      j++;
    } else if (j === b.length || (i < a.length && common(i + 1, j) >= common(i, j + 1))) {
      lines.push({ text: a[i++] ?? "", label: "−", mark: "removed" });
    } else {
      lines.push({ text: b[j++] ?? "", label: "+", mark: "added" });
    }
  }
  return lines;
}

/**
 * Gives the lines that differ between two texts, with a few around them.
 * @param {string} before
 * @param {string} after
 * @returns {Line[]}
 */
export function diff(before, after) {
  const lines = align(before.trimEnd().split("\n"), after.trimEnd().split("\n"));
  const near = (/** @type {number} */ i) => lines.slice(Math.max(i - context, 0), i + context + 1).some((line) => line.mark);
  const last = lines.findLastIndex((line) => line.mark);
  return lines.flatMap((line, i) => (near(i) ? line : i > 0 && i < last && near(i - 1) ? { text: "", label: "⋯", mark: "" } : []));
}
