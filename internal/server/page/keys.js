// The keyboard: shortcuts, and arrows within lists, the table and the graph.

/** @type {Record<string, [number, number]>} */
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * The middle of the left side, where the links of a column line up.
 * @param {Element} element
 */
function anchor(element) {
  const box = element.getBoundingClientRect();
  return { x: box.x, y: box.y + box.height / 2 };
}

/**
 * Finds the nearest link in a direction, with a preference for one in line.
 * @param {Element} group
 * @param {Element} from
 * @param {[number, number]} direction
 */
function neighbour(group, from, [dx, dy]) {
  const start = anchor(from);
  let best = { distance: Infinity, link: from };
  for (const link of group.querySelectorAll("a")) {
    const { x, y } = anchor(link);
    const along = (x - start.x) * dx + (y - start.y) * dy;
    const distance = along + 20 * Math.abs((x - start.x) * dy + (y - start.y) * dx);
    if (along > 1 && distance < best.distance) best = { distance, link };
  }
  return best.link;
}

/**
 * Makes a group of links one stop for the tab key, and lets the arrows move within it.
 * @template {Element} E
 * @param {E} group
 */
export function withArrows(group) {
  const stop = group.querySelector("a[aria-current]") ?? group.querySelector("a");
  for (const link of group.querySelectorAll("a")) link.tabIndex = link === stop ? 0 : -1;
  group.addEventListener("keydown", (event) => {
    const direction = event instanceof KeyboardEvent && !event.altKey && !event.metaKey && arrows[event.key];
    if (!direction || !(event.target instanceof Element)) return;
    event.preventDefault();
    const next = neighbour(group, event.target, direction);
    group.querySelector('a[tabindex="0"]')?.setAttribute("tabindex", "-1");
    next.setAttribute("tabindex", "0");
    if (next instanceof HTMLElement || next instanceof SVGElement) next.focus();
  });
  return group;
}

/** A digit opens a view, and a slash goes to its search. */
export function listenForShortcuts() {
  addEventListener("keydown", (event) => {
    const busy = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
    if (busy || event.ctrlKey || event.metaKey || event.altKey) return;
    const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
    if (!(target instanceof HTMLElement)) return;
    event.preventDefault();
    target.focus();
    target.click();
  });
}
