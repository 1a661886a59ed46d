// Showing what search found. A row's HTML is the site's own; a query only ever becomes text nodes.

const AROUND_MATCH = 50;
const ENDINGS = "(?:[a-z]?ing|[a-z]?ed|(?:at)?ions?|als?|e?s|e|d|ly)?";

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** What marks a name in a text: itself as typed, and the likely forms of its words. */
function patternsOf({ text, parts, compounds }) {
  const entries = [...compounds, ...parts].flatMap((part) => part.entries);
  const stems = entries.filter(({ stem }) => /^[a-z]{3,}$/.test(stem));
  return [
    ...[text, ...entries.map(({ word }) => word)].map(escaped),
    ...stems.map(({ stem }) => stem.replace(/i$/, "[iy]") + ENDINGS),
  ];
}

// The edge of a word, or of a part of a name, in the scripts that have such edges.
const isEdge = (text, at) => !/^(?:\p{Ll}\p{Ll}|\p{Lu}\p{Ll}|\d\d)$/u.test(text.slice(Math.max(at - 1, 0), at + 1));

/** Where the names are in `text`, as `[start, end]`, in order and with no overlap. */
function places(text, names) {
  const found = names
    .flatMap(patternsOf)
    .flatMap((pattern) => [...text.matchAll(new RegExp(pattern, "giu"))])
    .map((match) => [match.index, match.index + match[0].length])
    .filter(([start, end]) => isEdge(text, start) && isEdge(text, end))
    .sort((a, b) => a[0] - b[0]);
  const merged = [];
  for (const [start, end] of found) {
    if (start <= merged.at(-1)?.[1]) merged.at(-1)[1] = Math.max(end, merged.at(-1)[1]);
    else merged.push([start, end]);
  }
  return merged;
}

function mark(parent, names) {
  for (const node of [...parent.childNodes]) {
    if (node.nodeType !== Node.TEXT_NODE) mark(node, names);
    else {
      for (const [start, end] of places(node.data, names).reverse()) {
        node.splitText(end);
        node.after(element("mark", {}, node.splitText(start)));
      }
    }
  }
}

/** The words around the best match that the row doesn't already show. */
function passage(text, shown, names) {
  const asTyped = (name) => ({ text: name.text, parts: [], compounds: [] });
  for (const name of names) {
    const wanted = name.compounds.length && places(text, [asTyped(name)]).length ? asTyped(name) : name;
    if (places(shown, [wanted]).length) continue;
    const around = ([at, end]) => text.slice(Math.max(at - AROUND_MATCH, 0), end + 2 * AROUND_MATCH);
    const rated = places(text, [wanted]).slice(0, 20).map((place) => [places(around(place), names).length, place]);
    if (rated.length) return cut(text, ...rated.sort((a, b) => b[0] - a[0])[0][1]);
  }
}

function cut(text, from, to) {
  const start = Math.max(from - AROUND_MATCH, 0);
  const end = to + 3 * AROUND_MATCH;
  const before = text.slice(start, from);
  const after = text.slice(to, end);
  return (
    (start ? before.replace(/^(\S{0,20} )?/, "…") : before) +
    text.slice(from, to) +
    (end < text.length ? after.replace(/[.,;:]?( \S{0,20})?$/, "…") : after)
  );
}

/** A list of records as an element. `root` is the site's address. */
export async function rows(index, numbers, names, root) {
  const records = await Promise.all(numbers.map(index.record));
  const items = records.map(([html, text]) => {
    const row = element("template", { innerHTML: html }).content.querySelector("li");
    for (const link of row.querySelectorAll("a")) link.href = new URL(link.getAttribute("href"), root);
    const said = [...row.querySelectorAll("h2 a, p:not(.kb-meta)")];
    const words = passage(text, said.map((part) => part.textContent).join(" "), names);
    const match = words ? [element("p", { className: "kb-match" }, words)] : [];
    row.querySelector(".kb-meta").before(...match);
    for (const part of [...said, ...match]) mark(part, names);
    return row;
  });
  return element("ol", { className: "kb-cards" }, ...items);
}

/** Links to the answers for a version that the query names, or nothing. */
export function offers(found, root) {
  const links = found.offers.map(({ label, address, version }) => {
    const href = new URL(`${address}?${new URLSearchParams({ version })}#releases`, root);
    return element("a", { href }, `What applies to ${label} ${version}`);
  });
  return links.length > 0 && element("p", { className: "kb-offers" }, ...links);
}

/** What a reader must know about how the query was read, or nothing. */
export function remark({ results, respelled, missing }) {
  if (!results.length) return "";
  const quoted = missing.map((word) => `“${word}”`);
  return [
    respelled && `Showing results for “${respelled.trim()}”.`,
    missing.length && `Nothing here has ${new Intl.ListFormat("en", { type: "disjunction" }).format(quoted)}.`,
  ].filter(Boolean).join(" ");
}

/** The arrow keys move between `input` and the links in `area`. */
export function arrowKeys(area, input) {
  const step = (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const links = [...area.querySelectorAll("h2 a, .kb-offers a, .kb-suggestions > a")];
    const stops = [input, ...links.filter((link) => link.offsetParent)];
    const next = by && stops.includes(event.target) && stops[stops.indexOf(event.target) + by];
    if (next && !event.isComposing) {
      event.preventDefault();
      next.focus();
    }
  };
  for (const part of [area, input]) part.addEventListener("keydown", step);
}
