// Starts the page, shows the view that the URL names, and follows the server's state.

import { Refusal, get, keepToken, url } from "./api.js";
import { count, fill, h } from "./dom.js";
import { findings } from "./findings.js";
import { graph } from "./graph.js";
import { listenForShortcuts } from "./keys.js";
import { live } from "./live.js";
import { objects } from "./objects.js";
import { overview } from "./overview.js";
import { plan } from "./plan.js";
import { followLinks, param } from "./route.js";
import { blank, failure } from "./widgets.js";

/** @import {Status, View} from "./types.js" */

/**
 * A view is drawn again when the part of the repository's status that it follows changes.
 * @type {{path: string, title: string, make: () => View, follows?: "version" | "reading"}[]}
 */
const views = [
  { path: "/", title: "Overview", make: overview, follows: "version" },
  { path: "/findings", title: "Findings", make: findings, follows: "version" },
  { path: "/graph", title: "Graph", make: graph, follows: "reading" },
  { path: "/objects", title: "Objects", make: objects, follows: "reading" },
  { path: "/plan", title: "Plan", make: plan, follows: "reading" },
  { path: "/live", title: "Live", make: live },
];

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Status | undefined} */
let status;
/** @type {{spec: (typeof views)[number], view: View, body: HTMLElement} | undefined} */
let open;
let drawing = new AbortController();

async function draw() {
  if (!status) return;
  const { repository } = status;
  const available = views.filter((spec) => repository || !spec.follows);
  const spec = available.find(({ path }) => path === location.pathname) ?? available[0];
  if (!spec) return;
  fill(part("views"), ...available.map((each, i) =>
    h("a", {
      href: url(each.path, { cluster: each.follows && each.path !== "/" ? param("cluster") : "" }),
      "aria-current": each === spec && "page", "aria-keyshortcuts": i + 1, "data-key": each.path,
    }, each.title)));
  if (open?.spec !== spec) {
    open = { spec, view: spec.make(), body: h("div", { class: "body" }, h("p", { class: "blank" }, "Working…")) };
    fill(part("main"), open.view.controls, open.body);
    document.title = `${spec.title} · ${repository?.name ?? "keelson"}`;
  }
  drawing.abort();
  const { signal } = (drawing = new AbortController());
  const { view, body } = open;
  body.ariaBusy = "true";
  const content = await view.draw(status, signal).catch(failure);
  if (signal.aborted) return;
  const scrolled = [...body.querySelectorAll(".scrolls")].map((pane) => ({ top: pane.scrollTop, left: pane.scrollLeft }));
  fill(body, content);
  body.querySelectorAll(".scrolls").forEach((pane, i) => pane.scrollTo(scrolled[i]));
  if (scrolled.length === 0) body.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  body.ariaBusy = "false";
}

/** @param {Status} next */
async function show(next) {
  const { repository } = next;
  const follows = open?.spec.follows;
  const stale = !status || (follows && status.repository?.[follows] !== repository?.[follows]);
  status = next;
  fill(part("trouble"), repository?.error && failure(repository.error));
  if (repository) {
    const { name, checked, clusters } = repository;
    const busy = checked < clusters.length;
    fill(part("state"), h("i", { class: busy ? "busy" : repository.error ? "error" : "ok" }), h("strong", {}, name),
      busy ? `checking, ${checked} of ${clusters.length}` : `${count(clusters.length, "cluster")} checked`);
  }
  // A plan may take long, and newer files should not wait for it.
  if (stale && follows === "reading") void draw();
  else if (stale) await draw();
}

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Asks for each change of status. A hidden tab does not, since a browser has few connections for one host. */
async function follow() {
  for (;;) {
    while (document.hidden && status) await pause(200);
    try {
      const next = await get("status", { after: status?.repository?.version });
      const start = performance.now();
      await show(next);
      if (!next.repository) return;
      // While a large fleet is checked, drawing should take little of the time.
      await pause(Math.min(50 + 3 * (performance.now() - start), 1000));
    } catch (error) {
      status = undefined;
      if (error instanceof Refusal && error.status === 401) {
        open = undefined;
        fill(part("main"), blank("This page needs its token", "Open the link that ", h("code", {}, "keelson serve"), " printed."));
        fill(part("trouble"));
      } else {
        fill(part("trouble"), failure("keelson serve does not answer, so this page may be out of date."));
      }
      fill(part("state"), h("i", { class: "error" }), "not connected");
      await pause(1000);
    }
  }
}

function offerThemes() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const theme = () => localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  const other = () => (theme() === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.dataset.theme = theme();
    part("theme").ariaLabel = part("theme").title = `Switch to the ${other()} theme`;
  };
  part("theme").addEventListener("click", () => {
    localStorage.setItem("theme", other());
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

keepToken();
addEventListener("hashchange", keepToken);
addEventListener("route", draw);
offerThemes();
followLinks();
listenForShortcuts();
void follow();
