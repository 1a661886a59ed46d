// From a query to a list of records. The index scores one term at a time, and this combines them.

import { compoundsOf, isAlphabetic, isUnspaced, namesIn, pairs, versionsIn } from "kbgen/query.js";

// Each term costs a request, so a long query is cut down to its rarest.
const MOST_NAMES = 8;
const MOST_PHRASES = 3;
const MOST_COMPLETIONS = 6;
const MOST_OFFERS = 5;
// With this many records, the reader has found what they typed, and needs no looser matches.
const FEW_RECORDS = 10;
// Any shorter word is one slip from many others.
const SHORTEST_TYPO = 4;
// Git never shortens an id to fewer digits.
const SHORT_ID = 7;
const COMMIT_ID = /^[0-9a-f]{7,64}$/;
// How well a record fits one name of the query.
const [STARTS_WORDS, HAS_WORDS, STARTS_NAME, HAS_NAME] = [1, 2, 3, 4];

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const rarest = (items, most) => [...items].sort((a, b) => a.count - b.count).slice(0, most);

/** `exact` are the entries that are the word itself, and `longer` those that it may be the start of. */
function term(exact, longer = []) {
  const entries = [...exact, ...longer];
  return { exact, entries, count: sum(entries.map((entry) => entry.count)) };
}

/** The same commit, whether the reader or the record has more of its id. */
async function lookUpCommit(index, id) {
  const alike = await index.startingWith(id.slice(0, SHORT_ID));
  return term(alike.filter(({ word }) => COMMIT_ID.test(word) && (id.startsWith(word) || word.startsWith(id))));
}

async function lookUp(index, word, mayComplete) {
  if (COMMIT_ID.test(word) && /\d/.test(word)) return lookUpCommit(index, word);
  const own = await index.entryOf(word);
  const exact = own ? [own] : [];
  // `1.1.9` is not the start of `1.1.90`.
  const isNumber = /^[\d.]+$/.test(word);
  const isEnough = own && (word.length <= 2 || own.count >= FEW_RECORDS);
  if (!mayComplete || isNumber || isEnough) return term(exact);
  const longer = (await index.startingWith(word)).filter(({ stem }) => stem !== own?.stem);
  longer.sort((a, b) => b.count - a.count);
  return term(exact, longer.slice(0, MOST_COMPLETIONS));
}

/** A name of the query with its terms in the index, respelled if it has none. */
async function resolve(index, name, stopWords, { literal, last }) {
  const telling = name.words.filter((word) => !stopWords.has(word));
  const spelled = telling.length ? telling : name.words;

  // The end of a name may be unfinished if it ends the query, or if it is no word as it stands.
  async function lookUpPart(word, at, words) {
    const found = await lookUp(index, word, false);
    const mayBeUnfinished = !literal && at === words.length - 1 && (last || !found.count);
    return mayBeUnfinished ? lookUp(index, word, true) : found;
  }

  const lookUpAll = (words) => Promise.all(words.map(lookUpPart));
  const [parts, compounds] = await Promise.all([lookUpAll(spelled), lookUpAll(compoundsOf(name))]);
  const ifAllKnown = (terms) => (terms.every((one) => one.count) ? terms : []);
  const resolved = { ...name, parts: ifAllKnown(parts), compounds: ifAllKnown(compounds) };
  resolved.count = rarest([...resolved.parts, ...resolved.compounds], 1)[0]?.count ?? 0;
  if (resolved.count || literal) return resolved;

  let text = name.text;
  for (const word of spelled.filter((_, at) => !parts[at].count)) {
    const right = word.length >= SHORTEST_TYPO && isAlphabetic(word) && (await index.respell(word));
    if (!right) return resolved;
    text = text.replace(new RegExp(word, "iu"), (typed) => inCaseOf(typed, right));
  }
  return resolve(index, { ...namesIn(text)[0], typed: name.text }, stopWords, { literal: true });
}

function inCaseOf(model, word) {
  if (model === model.toUpperCase()) return word.toUpperCase();
  if (model[0] === model[0].toUpperCase()) return word[0].toUpperCase() + word.slice(1);
  return word;
}

/** The records that have any entry of a term, each as `{score, exact}`. */
async function withTerm(index, { exact, entries }) {
  const lists = await Promise.all(entries.map(index.withAnyForm));
  const found = new Map();
  for (const [at, scores] of lists.entries()) {
    for (const [number, score] of scores) {
      if (!found.has(number)) found.set(number, { score, exact: at < exact.length });
    }
  }
  return found;
}

/** The records that have all of `terms`, each as `{score, exact}`. */
async function withAll(index, terms) {
  const each = await Promise.all(terms.map((one) => withTerm(index, one)));
  const found = new Map();
  for (const number of each[0]?.keys() ?? []) {
    const hits = each.map((one) => one.get(number));
    if (!hits.every(Boolean)) continue;
    found.set(number, { score: sum(hits.map((hit) => hit.score)), exact: hits.every((hit) => hit.exact) });
  }
  return found;
}

/** The records that have a name, or all of its words, each as `{score, fit}`. */
async function withName(index, { parts, compounds }) {
  const asName = await withAll(index, rarest(compounds, MOST_PHRASES));
  const found = new Map();
  if (asName.size < FEW_RECORDS) {
    for (const [number, { score, exact }] of await withAll(index, rarest(parts, MOST_NAMES))) {
      found.set(number, { score, fit: exact ? HAS_WORDS : STARTS_WORDS });
    }
  }
  for (const [number, { score, exact }] of asName) found.set(number, { score, fit: exact ? HAS_NAME : STARTS_NAME });
  return found;
}

/** Each two telling words that follow one another. A name that no record has breaks the phrase. */
function phrasesOf(names, stopWords) {
  if (names.length < 2) return [];
  const entries = names.flatMap(({ parts }) => (parts.length ? parts.map((part) => part.entries[0]) : [null]));
  const telling = entries.filter((entry) => !entry || (isAlphabetic(entry.word) && !stopWords.has(entry.word)));
  return pairs(telling)
    .filter(([a, b]) => a && b)
    .map(([a, b]) => ({ stems: [a.stem, b.stem], count: Math.min(a.count, b.count) }));
}

/** For a query of one word, the records that have it in the very form that was typed. */
async function withTypedForm(index, names) {
  const words = names.flatMap((name) => name.words);
  const entry = names[0]?.parts[0]?.exact[0];
  return words.length === 1 && entry?.word === words[0] ? index.withForm(entry) : new Map();
}

/** Every record that has one of the names, best first. docs/search.md gives the order in words. */
function ranked(byName, byPhrase, byForm) {
  const hits = new Map();
  for (const found of byName) {
    for (const [number, { score, fit }] of found) {
      if (!hits.has(number)) hits.set(number, { number, names: 0, fit: 0, hasPhrase: true, score: 0 });
      const hit = hits.get(number);
      hit.names += 1;
      hit.fit += fit;
      hit.score += score;
    }
  }
  for (const hit of hits.values()) {
    for (const scores of [...byPhrase, byForm]) hit.score += scores.get(hit.number) ?? 0;
    hit.hasPhrase = byPhrase.every((scores) => scores.has(hit.number));
  }
  const order = (a, b) =>
    b.names - a.names || b.fit - a.fit || b.hasPhrase - a.hasPhrase || b.score - a.score || a.number - b.number;
  return [...hits.values()].sort(order);
}

/** The sources' pages that can answer for a version in the query. Those that it names come first. */
async function offersFor(index, query) {
  const [version] = versionsIn(query);
  if (!version) return [];
  const sources = await index.sourcesOf(version);
  const isNamed = ({ label }) => query.toLowerCase().includes(label.toLowerCase());
  sources.sort((a, b) => isNamed(b) - isNamed(a));
  return sources.slice(0, MOST_OFFERS).map((source) => ({ ...source, version }));
}

/**
 * `results` are records' numbers, best first. `names` are what was looked for, rarest first. `missing`
 * are the words that no record has, and `respelled` is the query as it was searched, if that differs.
 */
export async function find(index, query) {
  const stopWords = await index.stopWords();
  const literal = /^\s*["“].+["”]\s*$/.test(query);
  const typed = namesIn(query);
  const telling = typed.filter(({ words }) => !words.every((word) => stopWords.has(word)));
  const asked = telling.length ? telling : typed;
  const [offers, ...all] = await Promise.all([
    offersFor(index, query),
    ...asked.map((name) => resolve(index, name, stopWords, { literal, last: name === asked.at(-1) })),
  ]);
  const distinct = new Map(all.filter((name) => name.count).map((name) => [name.words.join(" "), name]));
  const names = rarest(distinct.values(), literal ? Infinity : MOST_NAMES);
  const phrases = rarest(phrasesOf(all, stopWords), literal ? Infinity : MOST_PHRASES);
  const [byName, byPhrase, byForm] = await Promise.all([
    Promise.all(names.map((name) => withName(index, name))),
    Promise.all(phrases.map(({ stems }) => index.withPhrase(...stems))),
    withTypedForm(index, names),
  ]);

  let hits = ranked(byName, byPhrase, byForm);
  if (literal) {
    const allKnown = all.every((name) => name.count);
    hits = hits.filter((hit) => allKnown && hit.names === names.length && hit.hasPhrase);
  } else {
    // More than half of the names, or else as many as any record has.
    const enough = Math.min(Math.floor(names.length / 2) + 1, hits[0]?.names);
    hits = hits.filter((hit) => hit.names >= enough);
  }

  const missing = all.filter((name) => !name.count || byName[names.indexOf(name)]?.size === 0);
  const slips = all.filter((name) => name.typed && name.count);
  return {
    results: hits.map((hit) => hit.number),
    names,
    offers,
    missing: [...new Set(missing.map((name) => name.typed ?? name.text))].filter((text) => !isUnspaced(text)),
    respelled: slips.length && slips.reduce((text, name) => text.replaceAll(name.typed, name.text), query),
  };
}
