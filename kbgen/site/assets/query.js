// A query as the words and names that the index holds. render/search_terms.py has the same rules.

const UNSPACED =
  /[\u0e01-\u0e30\u0e32\u0e40-\u0e46\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\u{20000}-\u{323af}]+/gu;
const NAME = /(?:(?<![\p{L}\p{N}_])(?:--|[./@]))?[\p{L}\p{N}_]+(?:[./:@-]+[\p{L}\p{N}_]+)*/gu;
const V_OF_VERSION = /(?<![A-Za-z0-9])[vV](?=\d+\.[\dxX])/g;
const ANY_PATCH = /(\d\.\d+)\.[xX](?![\p{L}\p{N}_])/gu;
const VERSION = /(?<![\w.])v?(\d+(?:\.\d+)+(?:[-.+]?[a-z][\w.+-]*)?)(?![\w.])/g;
// A commit's address stands for its id.
const COMMIT_ADDRESS = /https?:\/\/\S+\/commits?\/([0-9a-f]{7,64})\S*/gi;
const SEGMENT = /\d+(?:\.\d+)+|(?:(?!\d+\.\d)[\p{L}\p{N}_])+/gu;
const HUMP = /_|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
const MARKED = /^(?:--|[./@])\p{L}[\p{L}\p{N}]*/u;
const LONGEST_QUERY = 300;

export const pairs = (items) => items.slice(1).map((item, index) => [items[index], item]);
export const isUnspaced = (text) => text.search(UNSPACED) >= 0;
export const isAlphabetic = (word) => /^\p{L}+$/u.test(word);

/** The versions that a query names, less any `v`. */
export const versionsIn = (query) => [...query.slice(0, LONGEST_QUERY).toLowerCase().matchAll(VERSION)].map((match) => match[1]);

/** The compounds that a record has if it has these words as one name. */
export function compoundsOf({ text, words }) {
  const joined = pairs(words).map(([a, b]) => (/\d$/.test(a) && /^\d/.test(b) ? `${a}-${b}` : a + b));
  return [...(text.toLowerCase().match(MARKED) ?? []), ...joined];
}

function partsOf(segment) {
  // Text that is all in capitals has no humps: `4CC5B46` is one word.
  const humped = segment === segment.toUpperCase() ? segment.toLowerCase() : segment;
  return humped.split(HUMP).filter(Boolean).map((part) => part.toLowerCase());
}

/** Text without spaces is searched for two characters at a time. */
function unspacedNames(run) {
  const pieces = pairs([...run]).map((pair) => pair.join(""));
  return (pieces.length ? pieces : [run]).map((text) => ({ text, words: [text] }));
}

/** Each name in the query as `{text, words}`. A plain word is a name of one word. */
export function namesIn(query) {
  const short = query.slice(0, LONGEST_QUERY).replace(COMMIT_ADDRESS, "$1");
  const unaccented = short.normalize("NFKD").replace(/\p{M}/gu, "").normalize("NFC");
  const names = (unaccented.replace(UNSPACED, " $& ").match(NAME) ?? []).flatMap((name) => {
    if (isUnspaced(name)) return unspacedNames(name);
    const text = name.replace(V_OF_VERSION, "").replace(ANY_PATCH, "$1");
    return { text, words: (text.match(SEGMENT) ?? []).flatMap(partsOf) };
  });
  return names.filter((name) => name.words.length);
}
