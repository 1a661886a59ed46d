// Search as the pages use it, and the suggestions under a search box.

import { openIndex } from "kbgen/lookup.js";
import { find } from "kbgen/ranking.js";
import { arrowKeys, element, offers, remark, rows } from "kbgen/results.js";

const SUGGESTIONS = 5;

/** `folder` and `loadContents` are for `openIndex`. `ifSlow` is from site.js. */
export function start({ root, folder, loadContents, ifSlow }) {
  const index = openIndex(folder, loadContents);
  const browse = new URL("browse/", root);

  async function suggestions(query, current) {
    const found = await find(index, query);
    const { results, names } = found;
    if (!results.length || !current()) return [offers(found, root), element("p", {}, `Nothing matches “${query}”.`)];
    const href = `${browse}?${new URLSearchParams({ q: query })}`;
    return [
      offers(found, root),
      remark(found) && element("p", {}, remark(found)),
      await rows(index, results.slice(0, SUGGESTIONS), names, root),
      element("a", { href }, `See all results (${results.length.toLocaleString("en")}) and filter them`),
    ];
  }

  /** `sayLoading` puts that in the panel. */
  function suggestIn(form, panel, sayLoading) {
    const show = async () => {
      const query = form.q.value;
      const current = () => query === form.q.value;
      if (!query.trim()) return void (panel.hidden = true);
      const children = await ifSlow(suggestions(query, current), () => current() && sayLoading()).catch((error) => {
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
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || panel.hidden) return;
      event.preventDefault();
      form.q.focus();
      panel.hidden = true;
    });
    arrowKeys(panel, form.q);
    show();
  }

  return { root, index, ifSlow, suggestIn };
}
