// Reading the index: which words it has, and which records have a term. Any failure is thrown.

const MOST_LISTS = 3;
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
    const [row, above] = [(rows[i] = [i]), rows[i - 1]];
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? rows[i - 2][j - 2] + 1 : Infinity;
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] !== b[j - 1]), swap);
    }
  }
  return rows[a.length][b.length];
}

// When a piece of its index can't be read, Pagefind logs that and answers without it.
let piecesLost = 0;
const logError = console.error;
console.error = (...words) => {
  if (String(words[0]).startsWith("Failed to load the index chunk")) piecesLost++;
  logError(...words);
};

export function openIndex(bundle) {
  const contents = remembered(() => fetchJson(new URL("lists.json", bundle), { cache: "no-cache" }));
  const list = remembered((name) => fetchJson(new URL(name, bundle)));
  const engine = remembered(async () => {
    const { createInstance } = await import(new URL("pagefind.js", bundle));
    const pagefind = createInstance({ noWorker: true, ranking: { termSimilarity: 0, pageLength: 0.5 } });
    // Unlike `init`, this waits until Pagefind is ready, and throws if it never will be.
    await pagefind.search("");
    return pagefind;
  });
  // Both are on their way while the reader types.
  contents();
  engine();

  /** The index's words that start with `start`, as `{word, count, stem}`. */
  async function startingWith(start) {
    const { words } = await contents();
    const first = Math.max(words.findLastIndex(([word]) => word <= start), 0);
    const next = words.slice(first + 1, first + MOST_LISTS).filter(([word]) => word.startsWith(start));
    const lists = await Promise.all([...words.slice(first, first + 1), ...next].map(([, name]) => list(name)));
    const rows = lists.flat().filter(([word]) => word.startsWith(start));
    return rows.map(([word, count, stem]) => ({ word, count, stem: stem || word }));
  }

  /** The word's entry, or that of another form of it: `retried` for `retrying`. */
  async function entryOf(word) {
    const exact = (await startingWith(word)).find((entry) => entry.word === word);
    const root = word.replace(ENDING, "");
    if (exact || root.length < 3 || !/^[a-z]+$/.test(word)) return exact;
    const stems = [root, `${root}e`, root.replace(/y?$/, "i"), root.replace(/(.)\1$/, "$1"), root.replace(/e$/, "")];
    const near = await startingWith(root.slice(0, Math.max(3, root.length - 1)));
    return stems.map((stem) => near.find((entry) => entry.stem === stem)).find(Boolean);
  }

  /** The commonest of the nearest words: one slip away, or two in a long word. */
  async function respell(word) {
    const allowed = word.length < 8 ? 1 : 2;
    // Rare words and compounds are not among the spellings, so those that start alike are added.
    const [spellings, alike] = await Promise.all([list((await contents()).spellings), startingWith(word.slice(0, 4))]);
    let best = { slips: allowed + 1 };
    for (const other of [...spellings, ...alike.map((entry) => entry.word)]) {
      if (Math.abs(other.length - word.length) >= best.slips) continue;
      const slips = distance(word, other);
      if (slips < best.slips) best = { slips, other };
    }
    return best.other;
  }

  /** Pagefind's results for one term, by their ids. */
  const recordsWith = remembered(async (term) => {
    const before = piecesLost;
    const { results } = await (await engine()).search(term);
    if (piecesLost > before) throw new Error("a piece of the index could not be read");
    return new Map(results.map((result) => [result.id, result]));
  });

  /** Every record, newest first, and each filter value's records. */
  const everyRecord = remembered(async () => {
    const [{ results }, { filters, urgency }] = await Promise.all([
      engine().then((pagefind) => pagefind.search(null, { sort: { number: "asc" } })),
      contents().then(({ records }) => list(records)),
    ]);
    if (urgency.length && urgency.length !== results.length) throw new Error("the site has been rebuilt");
    const records = urgency.map((rank, number) => ({ ...results[number], number, urgency: rank }));
    const values = filters.map(([name, value, gaps]) => {
      let number = 0;
      return { name, value, ids: new Set(gaps.map((gap) => records[(number += gap)].id)) };
    });
    return { records, values };
  });

  const stopWords = async () => new Set((await contents()).stopWords);
  return { stopWords, startingWith, entryOf, respell, recordsWith, everyRecord };
}
