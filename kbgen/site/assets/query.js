// A query as the words and names that the index holds. render/search_terms.py has the same rules.

const UNSPACED =
  /[\u0e01-\u0e30\u0e32\u0e40-\u0e46\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\u{20000}-\u{323af}]+/gu;
const NAME = /(?:(?<![\p{L}\p{N}_])(?:--|[./@]))?[\p{L}\p{N}_]+(?:[./:@-]+[\p{L}\p{N}_]+)*/gu;
const V_OF_VERSION = /(?<![A-Za-z0-9])[vV](?=\d+\.\d)/g;
const SEGMENT = /\d+(?:\.\d+)+|(?:(?!\d+\.\d)[\p{L}\p{N}_])+/gu;
const HUMP = /_|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
const MARKED = /^(?:--|[./@])\p{L}[\p{L}\p{N}]*/u;
const AS_LETTERS = { " ": "\u01c0", ".": "\u01c1", "-": "\u01c3", "/": "\u0294", "@": "\u02ac" };
const END = "\u01c2";
const LONGEST_QUERY = 300;

export const pairs = (items) => items.slice(1).map((item, index) => [items[index], item]);
export const isUnspaced = (text) => text.search(UNSPACED) >= 0;
export const isAlphabetic = (word) => /^\p{L}+$/u.test(word);

/** What Pagefind holds for a stem, or for a phrase of two. */
export const termOf = (...stems) => stems.join(" ").replace(/[ ./@-]/g, (mark) => AS_LETTERS[mark]) + END;

/** What it holds for one form of a word, where that is not its own stem. */
export const termOfForm = (word) => termOf(`${word}.`);

/** The compounds that a record has if it has these words as one name. */
export function compoundsOf({ text, words }) {
  const joined = pairs(words).map(([a, b]) => (/\d$/.test(a) && /^\d/.test(b) ? `${a}-${b}` : a + b));
  return [...(text.toLowerCase().match(MARKED) ?? []), ...joined];
}

/** Each name in the query as `{text, words}`. A plain word is a name of one word. */
export function namesIn(query) {
  const bare = query.slice(0, LONGEST_QUERY).normalize("NFKD").replace(/\p{M}/gu, "").normalize("NFC");
  const names = (bare.replace(UNSPACED, " $& ").match(NAME) ?? []).flatMap((name) => {
    if (isUnspaced(name)) {
      const pieces = pairs([...name]).map((pair) => pair.join(""));
      return (pieces.length ? pieces : [name]).map((text) => ({ text, words: [text] }));
    }
    const text = name.replace(V_OF_VERSION, "");
    const parts = (text.match(SEGMENT) ?? []).flatMap((segment) => segment.split(HUMP));
    return { text, words: parts.filter(Boolean).map((part) => part.toLowerCase()) };
  });
  return names.filter((name) => name.words.length);
}
