// Reading the index that render/search_index.py writes. Any failure is thrown, so that none passes for "no match".

// A short start, such as `re`, may run over many files. So many give enough completions.
const MOST_FILES = 3;
const SHORTEST_ROOT = 3;
// A word of this length may have two slips, and a shorter one only one.
const LONG_WORD = 8;
const ENDING = /(?:ing|ie[sd]|e?[sd]|ly|er|ation|al)$/;

export async function fetchJson(url, options) {
  const answer = await fetch(url, options);
  if (!answer.ok) throw new Error(`${answer.status} for ${url}`);
  return answer.json();
}

/** Keeps what `load` gives for each key, unless it fails. */
export function remembered(load) {
  const known = new Map();
  return (key) => {
    if (!known.has(key)) {
      known.set(key, load(key));
      known.get(key).catch(() => known.delete(key));
    }
    return known.get(key);
  };
}

/** The number of letters to add, drop, change or swap with a neighbour. */
function distance(a, b) {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const above = rows[i - 1];
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const changed = a[i - 1] === b[j - 1] ? 0 : 1;
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + changed);
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      if (swapped) row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
    }
    rows.push(row);
  }
  return rows[a.length][b.length];
}

/** The index stores rising numbers as the steps between them. */
function fromGaps(gaps) {
  let number = 0;
  return gaps.map((gap) => (number += gap));
}

function wordEntry([word, postings, stem, forms]) {
  return { word, postings, forms, stem: stem || word, count: postings.length };
}

/** `folder` is the index's address, and `loadContents` gives its contents.json. */
export function openIndex(folder, loadContents) {
  const contents = remembered(loadContents);
  const file = remembered(async (name) => fetchJson(new URL(`${(await contents()).edition}/${name}.json`, folder)));

  /** The rows of a table whose keys start with `start`, from at most `most` files. */
  async function rowsFrom(table, start, most) {
    const firstKeys = (await contents()).tables[table];
    const first = Math.max(firstKeys.findLastIndex((key) => key <= start), 0);
    const files = [];
    for (let number = first; number < Math.min(first + most, firstKeys.length); number++) {
      if (number === first || firstKeys[number].startsWith(start)) files.push(file(`${table}-${number}`));
    }
    return (await Promise.all(files)).flat().filter(([key]) => key.startsWith(start));
  }

  const rowOf = async (table, wanted) => (await rowsFrom(table, wanted, 1)).find(([key]) => key === wanted);

  /** The index's words that start with `start`, as `{word, count, stem}`. */
  const startingWith = async (start) => (await rowsFrom("words", start, MOST_FILES)).map(wordEntry);

  /** The word's entry, or that of another form of it: `retried` for `retrying`. */
  async function entryOf(word) {
    const exact = await rowOf("words", word);
    if (exact) return wordEntry(exact);
    const root = word.replace(ENDING, "");
    if (root.length < SHORTEST_ROOT || !/^[a-z]+$/.test(word)) return undefined;
    const stems = [root, `${root}e`, root.replace(/y?$/, "i"), root.replace(/(.)\1$/, "$1"), root.replace(/e$/, "")];
    const near = await startingWith(root.slice(0, Math.max(SHORTEST_ROOT, root.length - 1)));
    return stems.map((stem) => near.find((entry) => entry.stem === stem)).find(Boolean);
  }

  /** The commonest of the nearest words. */
  async function respell(word) {
    const allowed = word.length < LONG_WORD ? 1 : 2;
    // Rare words and compounds are not among the spellings, so those that start alike are added.
    const [spellings, alike] = await Promise.all([file("spellings"), startingWith(word.slice(0, 4))]);
    let best = { slips: allowed + 1 };
    for (const other of [...spellings, ...alike.map((entry) => entry.word)]) {
      if (Math.abs(other.length - word.length) >= best.slips) continue;
      const slips = distance(word, other);
      if (slips < best.slips) best = { slips, other };
    }
    return best.other;
  }

  /** The BM25 score of each record that is in any of these lists, by the record's number. */
  async function scores(postingLists) {
    const { records, strengths } = await contents();
    const found = new Map();
    for (const posting of postingLists.flatMap(fromGaps)) {
      const number = Math.floor(posting / strengths);
      found.set(number, Math.max(posting % strengths, found.get(number) ?? 0));
    }
    const rarity = Math.log(1 + (records - found.size + 0.5) / (found.size + 0.5));
    for (const [number, strength] of found) found.set(number, strength * rarity);
    return found;
  }

  const withForm = (entry) => scores([entry.postings]);

  async function withAnyForm(entry) {
    const others = await Promise.all(entry.forms.map((form) => rowOf("words", form)));
    return scores([entry.postings, ...others.map((row) => row[1])]);
  }

  async function withPhrase(firstStem, secondStem) {
    const row = await rowOf("phrases", `${firstStem} ${secondStem}`);
    return scores(row ? [row[1]] : []);
  }

  /** The sources that have released `version`, as `{label, address}`. */
  async function sourcesOf(version) {
    const row = await rowOf("versions", version.replace(/(\.0)+$/, ""));
    const { sources } = await contents();
    return (row?.[1] ?? []).map((number) => ({ label: sources[number][0], address: sources[number][1] }));
  }

  /** A record's row in a list, as HTML, and its text. */
  const record = (number) => file(`record-${number}`);

  /** Each record's rank, worst first, and each filter value's records. */
  async function filters() {
    const { values, urgency } = await file("filters");
    return { urgency, values: values.map(([name, value, gaps]) => ({ name, value, numbers: new Set(fromGaps(gaps)) })) };
  }

  const stopWords = async () => new Set((await contents()).stopWords);
  return { stopWords, startingWith, entryOf, respell, withForm, withAnyForm, withPhrase, sourcesOf, record, filters };
}
