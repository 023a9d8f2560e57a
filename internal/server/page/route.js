// The URL is the state of the page. Each change of it sends the window a "route" event.

import { url } from "./api.js";

/** @import {Query} from "./api.js" */

/** @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? "";

/**
 * Gives the current URL with some parameters changed.
 * @param {Query} changes
 */
export const here = (changes) => url(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });

export const redraw = () => dispatchEvent(new Event("route"));

/**
 * @param {string} address
 * @param {"pushState" | "replaceState"} [how] Typing replaces, so that going back does not undo it letter by letter.
 */
export function go(address, how = "pushState") {
  history[how](null, "", address);
  redraw();
}

/** Follows the page's own links without loading it again. */
export function followLinks() {
  addEventListener("popstate", redraw);
  addEventListener("click", (event) => {
    const address = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
    if (address && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
      event.preventDefault();
      go(address);
    }
  });
}
