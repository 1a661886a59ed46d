// The browse page. Its address holds all of its state, so links and the back button just work.

const PAGE = 10;
const FOLDED_VALUES = 10;
const PAUSE_MS = 80;

export function start(search) {
  const { element, facets } = search;
  const byId = (id) => document.getElementById(id);
  const form = document.querySelector(".kb-browse form");
  const resting = byId("status").textContent;
  const unfolded = new Set();
  let turn = 0;
  let counted;

  const state = () => new URLSearchParams(location.search);
  const chosen = (params) =>
    facets.map(({ name }) => [name, params.getAll(name)]).filter(([, values]) => values.length);

  function ask(params, except, sort) {
    const query = params.get("q") ?? "";
    const filters = chosen(params).filter(([name]) => name !== except);
    const any = Object.fromEntries(filters.map(([name, values]) => [name, { any: values }]));
    if (!query.trim() && !any.kind) any.kind = { any: ["finding", "guide"] };
    return search.find(query, { filters: any, ...(sort && { sort: { date: sort } }) });
  }

  function go(change, replace) {
    const params = state();
    params.delete("show");
    change(params);
    const url = new URL(location);
    url.search = params;
    if (url.href === location.href) return;
    history[replace ? "replaceState" : "pushState"](null, "", url);
    return show();
  }

  async function showResults(params, mine) {
    const query = (params.get("q") ?? "").trim();
    const asked = params.get("sort");
    const sort = ["newest", "oldest"].includes(asked) ? asked : query ? "relevance" : "newest";
    const active = Boolean(query || chosen(params).length || sort !== "newest");
    byId("sort").value = sort;
    byId("sort").options[0].disabled = !query;
    byId("clear").hidden = !chosen(params).length;
    let status = resting;
    let children = [];
    if (active) {
      const { results } = await ask(params, null, { newest: "desc", oldest: "asc" }[sort]);
      const limit = Math.max(Number(params.get("show")) || 0, PAGE);
      const found = await search.read(results.slice(0, PAGE), query, sort === "relevance");
      found.push(...(await search.read(results.slice(PAGE, limit))));
      status = `${results.length.toLocaleString("en")} ${results.length === 1 ? "result" : "results"}`;
      if (found.length && !found.some((data) => search.holds(data, query))) {
        status = `Nothing matches “${query}”. These are the nearest.`;
      }
      const more = async () => {
        await go((next) => next.set("show", limit + 2 * PAGE), true);
        byId("results").querySelectorAll("h2 a")[limit]?.focus();
      };
      const advice = chosen(params).length ? "fewer filters" : "fewer words, or the start of a name";
      children = [
        element("ol", { className: "kb-cards" }, ...found.map((data) => search.card(data, query))),
        !found.length && element("p", {}, `Nothing matches. Try ${advice}.`),
        results.length > limit && element("button", { onclick: more }, "Show more"),
      ];
    }
    if (mine !== turn) return;
    byId("status").textContent = status;
    byId("results").replaceChildren(...children.filter(Boolean));
    byId("results").hidden = !active;
    byId("everything").hidden = active;
  }

  // A value's count is what ticking it would add, so its own facet's choices are left out.
  async function showFacets(params, mine) {
    const every = await (counted ??= search.loadFilters());
    const general = (await ask(params)).filters;
    const groups = [];
    for (const facet of facets) {
      const ticked = params.getAll(facet.name);
      const counts = (ticked.length ? (await ask(params, facet.name)).filters : general)[facet.name];
      const values = Object.keys(every[facet.name] ?? {});
      if (ticked.length || (facet.listed && values.length > 1)) groups.push(group(facet, values, counts, ticked));
    }
    if (mine !== turn) return;
    const focused = document.activeElement;
    const inside = byId("facets").contains(focused);
    byId("facets").replaceChildren(...groups);
    const controls = [...byId("facets").querySelectorAll("input, button")];
    if (inside) controls.find((c) => c.name === focused.name && c.value === focused.value)?.focus();
    const number = chosen(params).flatMap(([, values]) => values).length;
    byId("filters").firstElementChild.textContent = number ? `Filters (${number})` : "Filters";
  }

  function group({ name, title, words, listed }, present, counted, ticked) {
    const labels = new Map(words);
    const counts = new Map(Object.entries(counted ?? {}));
    const known = new Set([...(listed ? present : []), ...ticked]);
    const values = [...new Set([...labels.keys(), ...[...known].sort()])].filter((v) => known.has(v));
    const folds = values.length > FOLDED_VALUES + 2;
    const first = values.filter((value) => counts.get(value)).slice(0, FOLDED_VALUES);
    const open = !folds || unfolded.has(name);
    const shown = values.filter((value) => open || first.includes(value) || ticked.includes(value));
    const rows = shown.map((value) => {
      const onchange = (event) =>
        go((params) => params[event.target.checked ? "append" : "delete"](name, value));
      return element(
        "label",
        { className: counts.get(value) ? "" : "kb-empty" },
        element("input", { type: "checkbox", name, value, checked: ticked.includes(value), onchange }),
        element("span", {}, labels.get(value) ?? value),
        element("small", {}, (counts.get(value) ?? 0).toLocaleString("en")),
      );
    });
    const onclick = () => {
      if (!unfolded.delete(name)) unfolded.add(name);
      showFacets(state(), turn);
    };
    const toggle = element("button", { name, onclick }, open ? "Show fewer" : `Show all ${values.length}`);
    return element("fieldset", {}, element("legend", {}, title), ...rows, folds && toggle);
  }

  async function show() {
    const mine = ++turn;
    const params = state();
    byId("listing").ariaBusy = "true";
    try {
      await showResults(params, mine);
      // The counts need more of the index, so they wait until the results are on the screen.
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
      if (mine === turn) await showFacets(params, mine);
    } catch {
      byId("status").textContent = "Search could not be loaded. Reload the page to try again.";
    }
    if (mine === turn) byId("listing").ariaBusy = "false";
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
  byId("clear").addEventListener("click", () => {
    go((params) => facets.forEach(({ name }) => params.delete(name)));
    form.q.focus();
  });
  addEventListener("popstate", () => {
    typing = false;
    form.q.value = state().get("q") ?? "";
    show();
  });
  search.arrowKeys(byId("listing"), form.q);

  const wide = matchMedia("(min-width: 901px)");
  byId("filters").open = wide.matches;
  wide.addEventListener("change", () => (byId("filters").open = wide.matches));
  // The reader may have begun to type before this script arrived.
  if (document.activeElement === form.q && form.q.value) submit();
  else form.q.value = state().get("q") ?? "";
  show();
}
