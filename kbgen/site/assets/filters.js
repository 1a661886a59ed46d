// The browse page's filters: which records they let through, and their boxes and counts.

import { element } from "kbgen/results.js";

const FOLDED_VALUES = 10;

/** `facets` are from filters.json, and `values` from the index. `tick` changes the address. */
export function filtersOf(facets, values, tick) {
  const unfolded = new Set();

  /** A record must have one of the ticked values of every filter but `except`. */
  function narrow(results, params, except) {
    const ticked = facets
      .filter(({ name }) => name !== except && params.has(name))
      .map(({ name }) => values.filter((one) => one.name === name && params.getAll(name).includes(one.value)));
    return results.filter((number) => ticked.every((any) => any.some(({ numbers }) => numbers.has(number))));
  }

  // A value's count is what ticking it alone would give, so its own filter's ticks are left out.
  function group(facet, results, params, redraw) {
    const { name, title, words, listed } = facet;
    const ticked = params.getAll(name);
    const own = values.filter((one) => one.name === name);
    if (!ticked.length && (!listed || own.length < 2)) return null;
    const among = new Set(narrow(results, params, name));
    const counts = new Map(own.map(({ value, numbers }) => [value, [...numbers].filter((number) => among.has(number)).length]));
    const labels = new Map(words);
    const known = new Set([...(listed ? counts.keys() : []), ...ticked]);
    const all = [...new Set([...labels.keys(), ...[...known].sort()])].filter((value) => known.has(value));
    const folds = all.length > FOLDED_VALUES + 2;
    const first = all.filter((value) => counts.get(value)).slice(0, FOLDED_VALUES);
    const open = !folds || unfolded.has(name);
    const shown = all.filter((value) => open || first.includes(value) || ticked.includes(value));
    const boxes = shown.map((value) => {
      const onchange = (event) => tick(name, value, event.target.checked);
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
      redraw();
    };
    const toggle = element("button", { name, onclick }, open ? "Show fewer" : `Show all ${all.length}`);
    return element("fieldset", {}, element("legend", {}, title), ...boxes, folds && toggle);
  }

  /** Fills `area` with the filters, counted among `results`, and keeps the focus where it was. */
  function draw(area, results, params) {
    const focused = area.contains(document.activeElement) && document.activeElement;
    const groups = facets.map((facet) => group(facet, results, params, () => draw(area, results, params)));
    area.replaceChildren(...groups.filter(Boolean));
    const controls = [...area.querySelectorAll("input, button")];
    if (focused) controls.find(({ name, value }) => name === focused.name && value === focused.value)?.focus();
  }

  return { names: facets.map(({ name }) => name), narrow, draw };
}
