// On a finding's page: its state in the reader's version, read from the page's own list of ranges.

import { element, fixAfter, rangeOf, resolve, sourcePage, start, yankedNote } from "kbgen/picker.js";

const rows = [...document.querySelectorAll(".kb-ranges > li")].reverse();
const ranges = rows.map((row) => [Number(row.dataset.end), row.dataset.state, row]);

function answer(releases, { version, parameter }) {
  if (!version) return [];
  const { release, problem } = resolve(releases, version, parameter);
  if (problem) return [problem];
  // The page may have been open since before a new release was published.
  if (ranges.at(-1)[0] !== releases.length) return [element("p", {}, "This page is out of date. Reload it.")];
  const [, state, row] = rangeOf(ranges, release);
  const fix = state !== "fixed" && state !== "not-yet" && fixAfter(ranges, releases, release);
  const fixed = fix && rangeOf(ranges, fix)[2].firstElementChild.textContent;
  const everything = `${sourcePage}?${new URLSearchParams({ version: release.label })}`;
  const said = element(
    "p",
    {},
    element("b", {}, `${release.label}: `),
    row.firstElementChild.cloneNode(true),
    ". ",
    row.querySelector("p > span").cloneNode(true),
    fix && [" ", element("b", {}, `${fixed} in ${fix.label}.`)],
    " ",
    element("a", { href: everything, className: "kb-every" }, `Every finding for ${release.label}`),
  );
  return [said, yankedNote(release)].filter(Boolean);
}

start((releases, asked) => document.getElementById("reply").replaceChildren(...answer(releases, asked)));
