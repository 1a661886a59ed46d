// Asking Pagefind, and showing its answers. Indexed text only ever becomes text nodes.

// search.py splits documents by the same rule, and ends their readable text with the same mark.
const NAME = /[\p{L}\p{M}\p{N}_]+(?:[./:@'’-]+[\p{L}\p{M}\p{N}_]+)*/gu;
const END_OF_TEXT = "¶¶";
const SUGGESTIONS = 5;
const AROUND_MATCH = 50;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const termsOf = (query) => query.match(NAME) ?? [];
const bare = (text) => text.normalize("NFD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

// Pagefind matches other forms of an English word, so a word stands for its likely stem.
function stem(term) {
  return /^\p{L}{5,}$/u.test(term) ? term.slice(0, Math.max(4, term.length - 4)) : term;
}

function matcher(query) {
  const patterns = termsOf(query).map((term) => {
    const start = term.length < 3 ? "(?<![\\p{L}\\p{N}])" : "";
    if (stem(term) === term) return start + term.replaceAll(".", "\\.");
    return `${term}|(?<!\\p{L})${stem(term)}\\p{Ll}{0,7}`;
  });
  return patterns.length ? new RegExp(`(${patterns.join("|")})`, "iu") : null;
}

function marked(text, pattern) {
  const pieces = pattern ? text.split(pattern) : [text];
  return pieces.map((piece, index) => (index % 2 ? element("mark", {}, piece) : piece));
}

function inline(text, pattern) {
  return text.split(/`([^`]+)`/).flatMap((piece, index) => {
    const nodes = marked(piece, pattern);
    return index % 2 ? element("code", {}, ...nodes) : nodes;
  });
}

function matchingWords({ content, meta }, query, pattern) {
  const shown = `${meta.title} ${meta.summary ?? ""}`.replaceAll("`", "");
  const text = content.split(END_OF_TEXT)[0].slice(shown.length).replace(/^[.\s]+/, "");
  const unseen = termsOf(query).filter((term) => !matcher(term).test(shown));
  const longest = unseen.sort((a, b) => b.length - a.length)[0];
  let at = longest ? text.toLowerCase().indexOf(longest.toLowerCase()) : -1;
  if (at < 0 && longest) at = text.search(matcher(longest));
  if (at < 0 && meta.summary) return null;
  const from = at > AROUND_MATCH ? text.indexOf(" ", at - AROUND_MATCH) + 1 : 0;
  const start = from > at ? Math.max(at, 0) : from;
  const end = Math.max(at, 0) + (longest?.length ?? 0) + 3 * AROUND_MATCH;
  const words = text.slice(start, end);
  const cut = `${start ? "…" : ""}${end < text.length ? words.replace(/[.,;:]?( \S{0,20})?$/, "…") : words}`;
  return cut && element("p", at < 0 ? {} : { className: "kb-match" }, ...marked(cut, pattern));
}

export async function start(root) {
  const engine = import(new URL("pagefind/pagefind.js", root)).then(async (pagefind) => {
    await pagefind.options({
      noWorker: true,
      ranking: { termSimilarity: 6, metaWeights: { title: 8, id: 1, summary: 0, day: 0, page: 0 } },
    });
    await pagefind.init();
    return pagefind;
  });
  const facets = await (await fetch(new URL("browse/filters.json", root))).json();
  const words = Object.fromEntries(facets.map((facet) => [facet.name, new Map(facet.words)]));

  async function find(query, options = {}) {
    const terms = termsOf(query).join(" ");
    const phrase = terms && /^\s*".+"\s*$/.test(query);
    if (query.trim() && !terms) return { results: [], filters: {} };
    return (await engine).search(phrase ? `"${terms}"` : terms || null, options);
  }

  // Pagefind shortens a word that it doesn't know until something matches, and doesn't say so.
  function holds(data, query) {
    const text = bare(data.content + Object.values(data.meta).join(" "));
    return termsOf(query).every((term) => text.includes(bare(stem(term))));
  }

  async function read(results, query, ranked) {
    const found = await Promise.all(results.map((result) => result.data()));
    if (!ranked) return found;
    const rank = (data) => (bare(data.meta.title) === bare(query) ? 2 : Number(holds(data, query)));
    return found.map((data) => [rank(data), data]).sort((a, b) => b[0] - a[0]).map(([, data]) => data);
  }

  function card(data, query) {
    const { meta, filters } = data;
    const pattern = matcher(query);
    const stated = (name) => filters[name]?.find((value) => value !== "not-stated");
    const fact = (name) => stated(name) && element("span", {}, words[name].get(stated(name)));
    const evidence = stated("evidence");
    const style = { dateStyle: "long", timeZone: "UTC" };
    const href = new URL(meta.id ? `findings/${meta.id}/` : `./${meta.page ?? ""}`, root);
    return element(
      "li",
      {},
      element(
        "h2",
        {},
        element("a", { href }, ...inline(meta.title, pattern)),
        meta.status && " ",
        meta.status && element("span", { className: "kb-flag" }, meta.status),
      ),
      meta.summary && element("p", {}, ...inline(meta.summary, pattern)),
      matchingWords(data, query, pattern),
      element(
        "p",
        { className: "kb-meta" },
        fact("source"),
        fact(stated("kind") === "finding" ? "half" : "kind"),
        fact("channel"),
        meta.day && element("time", {}, new Date(meta.day).toLocaleDateString("en-GB", style)),
        evidence && evidence !== "withdrawn" &&
          element("span", { className: `kb-state kb-${evidence}` }, words.evidence.get(evidence)),
      ),
    );
  }

  function arrowKeys(area, input) {
    const step = (event) => {
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const links = [...area.querySelectorAll("h2 a, .kb-suggestions > a")];
      const stops = [input, ...links.filter((link) => link.offsetParent)];
      const next = by && stops.includes(event.target) && stops[stops.indexOf(event.target) + by];
      if (next) {
        event.preventDefault();
        next.focus();
      }
    };
    for (const part of [area, input]) part.addEventListener("keydown", step);
  }

  function suggestIn(form) {
    const panel = element("div", { className: "kb-suggestions", hidden: true });
    panel.setAttribute("aria-live", "polite");
    form.append(panel);
    const show = async () => {
      const query = form.q.value;
      if (!query.trim()) return void (panel.hidden = true);
      let children;
      try {
        const { results } = await find(query);
        if (query !== form.q.value) return;
        const found = await read(results.slice(0, SUGGESTIONS), query, true);
        const href = new URL(`browse/?${new URLSearchParams({ q: query })}`, root);
        const exact = found.length && holds(found[0], query);
        children = [
          !exact && element("p", {}, `Nothing matches “${query}”.${found.length ? " The nearest:" : ""}`),
          element("ol", { className: "kb-cards" }, ...found.map((data) => card(data, query))),
          exact && element("a", { href }, `See all results (${results.length}) and filter them`),
        ];
      } catch {
        children = [element("p", {}, "Search could not be loaded. Reload the page to try again.")];
      }
      if (query !== form.q.value) return;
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

  const loadFilters = async () => (await engine).filters();
  return { facets, element, find, read, holds, card, arrowKeys, suggestIn, loadFilters };
}
