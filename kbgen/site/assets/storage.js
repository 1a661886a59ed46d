// What the reader's browser keeps for them. Where storage is blocked, nothing is kept and all else works.

/** `area` is "localStorage" or "sessionStorage". Several sites may share a host, so `name` has a page's path. */
export function stored(area, name) {
  const key = `kbgen ${name}`;
  return {
    read() {
      try {
        return JSON.parse(window[area].getItem(key));
      } catch {
        return null;
      }
    },
    write(value) {
      try {
        window[area].setItem(key, JSON.stringify(value));
      } catch {
        // The choice lasts for this page only.
      }
    },
  };
}
