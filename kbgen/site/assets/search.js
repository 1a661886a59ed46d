// Search as the pages use it, and the suggestions under a search box.

import { openIndex } from "kbgen/lookup.js";
// Named here too, so that it is fetched beside the others and not after them.
import "kbgen/query.js";
import { find } from "kbgen/ranking.js";
import { arrowKeys, element, remark, rows } from "kbgen/results.js";

const SUGGESTIONS = 5;

export function start(root) {
  const index = openIndex(new URL("pagefind/", root));
  const browse = new URL("browse/", root);

  async function suggestions(query, current) {
    const found = await find(index, query);
    const { results, names } = found;
    if (!results.length || !current()) return [element("p", {}, `Nothing matches “${query}”.`)];
    const href = `${browse}?${new URLSearchParams({ q: query })}`;
    return [
      remark(found) && element("p", {}, remark(found)),
      await rows(results.slice(0, SUGGESTIONS), names, root),
      element("a", { href }, `See all results (${results.length.toLocaleString("en")}) and filter them`),
    ];
  }

  function suggestIn(form) {
    const panel = element("div", { className: "kb-suggestions", hidden: true });
    panel.setAttribute("aria-live", "polite");
    form.append(panel);
    const show = async () => {
      const query = form.q.value;
      const current = () => query === form.q.value;
      if (!query.trim()) return void (panel.hidden = true);
      const children = await suggestions(query, current).catch((error) => {
        console.warn(error);
        return [
          element("p", {}, "Search failed: part of its index could not be loaded."),
          element("a", { href: browse }, "See the plain list of every record"),
        ];
      });
      if (!current()) return;
      panel.replaceChildren(...children.filter(Boolean));
      panel.hidden = !form.contains(document.activeElement);
    };
    form.q.addEventListener("input", show);
    form.q.addEventListener("click", show);
    // Safari doesn't focus a link that is clicked, so the panel would close under the pointer.
    panel.addEventListener("mousedown", (event) => event.preventDefault());
    form.addEventListener("focusout", (event) => {
      if (!form.contains(event.relatedTarget)) panel.hidden = true;
    });
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || panel.hidden) return;
      event.preventDefault();
      form.q.focus();
      panel.hidden = true;
    });
    arrowKeys(panel, form.q);
    show();
  }

  return { root, index, suggestIn };
}
