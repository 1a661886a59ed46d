// The browse page. Its address holds all of its state, so links and the back button just work.

import { filtersOf } from "kbgen/filters.js";
import { fetchJson, remembered } from "kbgen/lookup.js";
import { find } from "kbgen/ranking.js";
import { arrowKeys, element, offers, remark, rows } from "kbgen/results.js";

const PAGE = 10;
const PAUSE_MS = 80;

/** How to compare two records' numbers, by the value of `sort`. Records are numbered from the newest. */
function orders(urgency) {
  return new Map([
    ["newest", (a, b) => a - b],
    ["oldest", (a, b) => b - a],
    ["severity", (a, b) => urgency[a] - urgency[b] || a - b],
  ]);
}

export function start({ root, index, ifSlow }, sayLoading) {
  const byId = (id) => document.getElementById(id);
  const form = document.querySelector(".kb-browse form");
  const resting = byId("status").textContent;
  let turn = 0;

  const state = () => new URLSearchParams(location.search);
  const load = remembered(async () => {
    const [facets, { urgency, values }] = await Promise.all([fetchJson(new URL("browse/filters.json", root)), index.filters()]);
    const tick = (name, value, on) =>
      go((params) => {
        const others = params.getAll(name).filter((other) => other !== value);
        if (!on) params.delete(name);
        for (const kept of on ? [value] : others) params.append(name, kept);
      });
    // The base's own pages are found by a search, but are not in the plain list.
    const pages = values.find(({ name, value }) => name === "kind" && value === "page")?.numbers;
    const every = [...urgency.keys()];
    const listed = every.filter((number) => !pages?.has(number));
    return { every, listed, sorts: orders(urgency), filters: filtersOf(facets, values, tick) };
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
    const [{ every, listed, sorts, filters }, found] = await Promise.all([load(), query && find(index, query)]);
    let matching = params.has("kind") ? every : listed;
    let sort = "newest";
    if (query) {
      matching = found.results;
      sort = "relevance";
    }
    const results = filters.narrow(matching, params);
    if (sorts.has(params.get("sort"))) {
      sort = params.get("sort");
      results.sort(sorts.get(sort));
    }
    const ticks = filters.names.flatMap((name) => params.getAll(name)).length;
    const active = Boolean(query || ticks || sort !== "newest");
    const limit = Math.max(Math.floor(params.get("show")) || 0, PAGE);
    const list = active && (await rows(index, results.slice(0, limit), found.names ?? [], root));

    const more = async () => {
      await go((next) => next.set("show", limit + 2 * PAGE), true);
      byId("results").querySelectorAll("h2 a")[limit]?.focus();
    };
    const advice = ticks && matching.length ? "fewer filters" : "another word, or the start of a name";
    const children = [
      query && offers(found, root),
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
    byId("loading").textContent = "";
    byId("remark").textContent = said;
    byId("failure").hidden = !failed;
    byId("results").replaceChildren(...(children || []));
    byId("results").hidden = !children;
    byId("everything").hidden = Boolean(children);
  }

  async function show() {
    const mine = ++turn;
    byId("listing").ariaBusy = "true";
    const draw = await ifSlow(answer(state()), () => mine === turn && sayLoading()).catch((error) => {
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
    // Drawing the same results again would fold them up, and could swallow a click on one.
    const isShown = query.trim() === (state().get("q") ?? "").trim() && byId("failure").hidden;
    if (isShown) return;
    go((params) => (query.trim() ? params.set("q", query) : params.delete("q")), typing);
  };
  form.q.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      submit();
      typing = document.activeElement === form.q;
    }, PAUSE_MS);
  });
  form.q.addEventListener("blur", () => (typing = false));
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
