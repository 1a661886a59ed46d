// The browse page. Its address holds all of its state, so links and the back button just work.

import { filtersOf } from "kbgen/filters.js";
import { fetchJson, remembered } from "kbgen/lookup.js";
import { find } from "kbgen/ranking.js";
import { arrowKeys, element, remark, rows } from "kbgen/results.js";

const PAGE = 10;
const PAUSE_MS = 80;
const ORDERS = new Map([
  ["newest", (a, b) => a.number - b.number],
  ["oldest", (a, b) => b.number - a.number],
  ["severity", (a, b) => a.urgency - b.urgency || a.number - b.number],
]);

export function start({ root, index }) {
  const byId = (id) => document.getElementById(id);
  const form = document.querySelector(".kb-browse form");
  const resting = byId("status").textContent;
  let turn = 0;

  const state = () => new URLSearchParams(location.search);
  const load = remembered(async () => {
    const [facets, { records, values }] = await Promise.all([
      fetchJson(new URL("browse/filters.json", root)),
      index.everyRecord(),
    ]);
    const tick = (name, value, on) =>
      go((params) => {
        const others = params.getAll(name).filter((other) => other !== value);
        if (!on) params.delete(name);
        for (const kept of on ? [value] : others) params.append(name, kept);
      });
    return { records: new Map(records.map((record) => [record.id, record])), filters: filtersOf(facets, values, tick) };
  });

  function go(change, replace) {
    const params = state();
    params.delete("show");
    change(params);
    const url = new URL(location);
    url.search = params;
    if (url.href !== location.href) history[replace ? "replaceState" : "pushState"](null, "", url);
    else if (byId("failure").hidden) return;
    return show();
  }

  /** Works out what the address asks for, and returns a function that puts it on the page. */
  async function answer(params) {
    const query = (params.get("q") ?? "").trim();
    const [{ records, filters }, found] = await Promise.all([load(), query && find(index, query)]);
    // The base's own pages are found by a search, but are not in the plain list.
    const listed = new URLSearchParams(params.has("kind") ? "" : "kind=finding&kind=guide&kind=digest&kind=profile");
    const matching = query ? found.results.map(({ id }) => records.get(id)) : filters.narrow([...records.values()], listed);
    const results = filters.narrow(matching, params);
    const sort = ORDERS.has(params.get("sort")) ? params.get("sort") : query ? "relevance" : "newest";
    if (ORDERS.has(sort)) results.sort(ORDERS.get(sort));
    const ticks = filters.names.flatMap((name) => params.getAll(name)).length;
    const active = Boolean(query || ticks || sort !== "newest");
    const limit = Math.max(Math.floor(params.get("show")) || 0, PAGE);
    const list = active && (await rows(results.slice(0, limit), found.names ?? [], root));

    const more = async () => {
      await go((next) => next.set("show", limit + 2 * PAGE), true);
      byId("results").querySelectorAll("h2 a")[limit]?.focus();
    };
    const advice = ticks && matching.length ? "fewer filters" : "another word, or the start of a name";
    const children = [
      list,
      !results.length && element("p", {}, `Nothing matches. Try ${advice}.`),
      results.length > limit && element("button", { onclick: more }, "Show more"),
    ];
    const number = `${results.length.toLocaleString("en")} ${results.length === 1 ? "result" : "results"}`;
    return () => {
      byId("sort").value = sort;
      byId("sort").options[0].disabled = !query;
      byId("clear").hidden = !ticks;
      byId("filters").firstElementChild.textContent = ticks ? `Filters (${ticks})` : "Filters";
      display(active ? number : resting, query && remark(found), active && children.filter(Boolean));
      filters.draw(byId("facets"), matching, params);
    };
  }

  /** With no `children`, the plain list that came with the page is shown. */
  function display(status, said, children, failed = false) {
    byId("status").textContent = status;
    byId("remark").textContent = said;
    byId("failure").hidden = !failed;
    byId("results").replaceChildren(...(children || []));
    byId("results").hidden = !children;
    byId("everything").hidden = Boolean(children);
  }

  async function show() {
    const mine = ++turn;
    byId("listing").ariaBusy = "true";
    const draw = await answer(state()).catch((error) => {
      console.warn(error);
      return () => display(resting, "", null, true);
    });
    if (mine !== turn) return;
    draw();
    byId("listing").ariaBusy = "false";
  }

  // One spell of typing makes one entry in the history.
  let typing = false;
  let timer;
  const submit = () => {
    clearTimeout(timer);
    const query = form.q.value;
    go((params) => (query.trim() ? params.set("q", query) : params.delete("q")), typing);
  };
  form.q.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      submit();
      typing = document.activeElement === form.q;
    }, PAUSE_MS);
  });
  form.q.addEventListener("blur", () => {
    submit();
    typing = false;
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
    typing = false;
  });
  byId("sort").addEventListener("change", (event) => go((params) => params.set("sort", event.target.value)));
  byId("clear").addEventListener("click", async () => {
    const { filters } = await load();
    go((params) => filters.names.forEach((name) => params.delete(name)));
    form.q.focus();
  });
  addEventListener("popstate", () => {
    typing = false;
    form.q.value = state().get("q") ?? "";
    show();
  });
  arrowKeys(byId("listing"), form.q);

  const wide = matchMedia("(min-width: 901px)");
  byId("filters").open = wide.matches;
  wide.addEventListener("change", () => (byId("filters").open = wide.matches));
  // The reader may have begun to type before this script arrived.
  if (document.activeElement === form.q && form.q.value) submit();
  else form.q.value = state().get("q") ?? "";
  show();
}
