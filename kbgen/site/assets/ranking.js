// From a query to a list of records. Pagefind scores one term at a time, and this combines them.

import { compoundsOf, isAlphabetic, isUnspaced, namesIn, pairs, termOf, termOfForm } from "kbgen/query.js";

const MOST_NAMES = 8;
const MOST_PHRASES = 3;
const MOST_COMPLETIONS = 6;
const FEW_RECORDS = 10;
const SHORTEST_TYPO = 4;
// How well a record fits one name of the query.
const [STARTS_WORDS, HAS_WORDS, STARTS_NAME, HAS_NAME] = [1, 2, 3, 4];

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const rarest = (items, most) => [...items].sort((a, b) => a.count - b.count).slice(0, most);

/** What the index has for a word: its own entry, and the longer words that it may be the start of. */
async function lookUp(index, word, mayComplete) {
  const exact = await index.entryOf(word);
  // `1.1.9` is not the start of `1.1.90`, but a commit's first digits are the start of its id.
  const whole = /^[\d.]+$/.test(word) && !/^\d{7,}$/.test(word);
  const completes = mayComplete && !whole && (!exact || (word.length > 2 && exact.count < FEW_RECORDS));
  const longer = completes ? (await index.startingWith(word)).filter(({ stem }) => stem !== exact?.stem) : [];
  const entries = [exact, ...longer.sort((a, b) => b.count - a.count).slice(0, MOST_COMPLETIONS)].filter(Boolean);
  return { exact, entries, count: sum(entries.map((entry) => entry.count)) };
}

/** A name of the query with its entries in the index, respelled if it has none. */
async function resolve(index, name, stopWords, { literal, last }) {
  const telling = name.words.filter((word) => !stopWords.has(word));
  const spelled = telling.length ? telling : name.words;
  const lookUpAll = (words) =>
    Promise.all(
      words.map(async (word, at) => {
        const found = await lookUp(index, word, false);
        const open = !literal && at === words.length - 1 && (last || !found.exact);
        return open ? lookUp(index, word, true) : found;
      }),
    );
  const [words, compounds] = await Promise.all([lookUpAll(spelled), lookUpAll(compoundsOf(name))]);
  const known = (items) => (items.every((item) => item.count) ? items : []);
  const resolved = { ...name, parts: known(words), compounds: known(compounds) };
  resolved.count = rarest([...resolved.parts, ...resolved.compounds], 1)[0]?.count ?? 0;
  if (resolved.count || literal || name.typed) return resolved;

  let text = name.text;
  for (const word of spelled.filter((_, at) => !words[at].count)) {
    const right = word.length >= SHORTEST_TYPO && isAlphabetic(word) && (await index.respell(word));
    if (!right) return resolved;
    text = text.replace(new RegExp(word, "iu"), (typed) => inCaseOf(typed, right));
  }
  return resolve(index, { ...namesIn(text)[0], typed: name.text }, stopWords, { literal: true });
}

function inCaseOf(model, word) {
  if (model === model.toUpperCase()) return word.toUpperCase();
  return model[0] === model[0].toUpperCase() ? word[0].toUpperCase() + word.slice(1) : word;
}

/** The records that have all of `items`, each as `{result, score, exact}`. */
async function withAll(index, items) {
  const each = await Promise.all(
    items.map(async ({ exact, entries }) => {
      const lists = await Promise.all(entries.map((entry) => index.recordsWith(termOf(entry.stem))));
      const found = new Map();
      for (const [at, results] of lists.entries()) {
        for (const [id, result] of results) {
          if (!found.has(id)) found.set(id, { result, score: result.score, exact: entries[at] === exact });
        }
      }
      return found;
    }),
  );
  const found = new Map();
  for (const [id, { result }] of each[0] ?? []) {
    const hits = each.map((one) => one.get(id));
    if (!hits.every(Boolean)) continue;
    found.set(id, { result, score: sum(hits.map((hit) => hit.score)), exact: hits.every((hit) => hit.exact) });
  }
  return found;
}

/** The records that have a name, or all of its words, each as `{result, score, fit}`. */
async function withName(index, { parts, compounds }) {
  const asName = await withAll(index, rarest(compounds, MOST_PHRASES));
  const found = new Map();
  // A name that many records have is what was meant, and its words apart would only add noise.
  if (asName.size < FEW_RECORDS) {
    for (const [id, hit] of await withAll(index, rarest(parts, MOST_NAMES))) {
      found.set(id, { ...hit, fit: hit.exact ? HAS_WORDS : STARTS_WORDS });
    }
  }
  for (const [id, hit] of asName) found.set(id, { ...hit, fit: hit.exact ? HAS_NAME : STARTS_NAME });
  return found;
}

function phrasesOf(names, stopWords) {
  const entries = names.flatMap(({ parts }) => (parts.length ? parts.map((part) => part.entries[0]) : [null]));
  const telling = entries.filter((entry) => !entry || (isAlphabetic(entry.word) && !stopWords.has(entry.word)));
  return pairs(telling)
    .filter(([a, b]) => a && b)
    .map(([a, b]) => ({ term: termOf(a.stem, b.stem), count: Math.min(a.count, b.count) }));
}

/** For a query of one word, the records that have it in the very form that was typed. */
async function withForm(index, names) {
  const words = names.flatMap((name) => name.words);
  const entry = names[0]?.parts[0]?.exact;
  const inflected = words.length === 1 && entry?.word === words[0] && entry.word !== entry.stem;
  return inflected ? index.recordsWith(termOfForm(entry.word)) : new Map();
}

/**
 * `results` are best first. `names` are what was looked for, rarest first; `missing` are the words
 * that no record has, and `respelled` is the query as it was searched, if that differs.
 */
export async function find(index, query) {
  const stopWords = await index.stopWords();
  const literal = /^\s*["“].+["”]\s*$/.test(query);
  const typed = namesIn(query);
  const telling = typed.filter(({ words }) => !words.every((word) => stopWords.has(word)));
  const all = await Promise.all(
    (telling.length ? telling : typed).map((name, at, { length }) =>
      resolve(index, name, stopWords, { literal, last: at === length - 1 }),
    ),
  );
  const distinct = new Map(all.filter((name) => name.count).map((name) => [name.words.join(" "), name]));
  const names = rarest(distinct.values(), literal ? Infinity : MOST_NAMES);
  const phrases = all.length > 1 ? rarest(phrasesOf(all, stopWords), literal ? Infinity : MOST_PHRASES) : [];
  const [byName, byPhrase, byForm] = await Promise.all([
    Promise.all(names.map((name) => withName(index, name))),
    Promise.all(phrases.map(({ term }) => index.recordsWith(term))),
    withForm(index, names),
  ]);

  const hits = new Map();
  for (const found of byName) {
    for (const [id, { result, score, fit }] of found) {
      if (!hits.has(id)) hits.set(id, { result, names: 0, fit: 0, phrases: 0, score: 0 });
      const hit = hits.get(id);
      Object.assign(hit, { names: hit.names + 1, fit: hit.fit + fit, score: hit.score + score });
    }
  }
  for (const found of byPhrase) {
    for (const [id, { score }] of found) {
      const hit = hits.get(id);
      if (hit) Object.assign(hit, { phrases: hit.phrases + 1, score: hit.score + score });
    }
  }
  for (const [id, { score }] of byForm) if (hits.has(id)) hits.get(id).score += score;
  const whole = (hit) => hit.phrases === phrases.length;
  const ranked = [...hits.values()].sort(
    (a, b) => b.names - a.names || b.fit - a.fit || whole(b) - whole(a) || b.score - a.score,
  );
  const enough = Math.min(Math.floor(names.length / 2) + 1, ranked[0]?.names);
  const kept = literal
    ? (hit) => hit.names === names.length && whole(hit) && all.every((name) => name.count)
    : (hit) => hit.names >= enough;

  const missing = all.filter((name) => !name.count || byName[names.indexOf(name)]?.size === 0);
  const slips = all.filter((name) => name.typed && name.count);
  return {
    results: ranked.filter(kept).map((hit) => hit.result),
    names,
    missing: [...new Set(missing.map((name) => name.typed ?? name.text))].filter((text) => !isUnspaced(text)),
    respelled: slips.length && slips.reduce((text, name) => text.replaceAll(name.typed, name.text), query),
  };
}
