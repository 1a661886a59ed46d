// Choosing a version, on a source's page or a finding's. The address holds the choice.

import { stored } from "kbgen/storage.js";

const NEAR = 4;
const STAGES = new Map([["a", "alpha"], ["b", "beta"], ["c", "rc"]]);

export const form = document.getElementById("ask");
export const sourcePage = new URL(form.dataset.source, location);
// The reader's version of this source, for as long as the tab is open.
const kept = stored("sessionStorage", `version ${sourcePage.pathname}`);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

export const mark = ([shape, word]) => element("span", { className: `kb-state kb-${shape}` }, word);

export async function data(name) {
  const answer = await fetch(new URL(name, sourcePage), { cache: "no-cache" });
  if (!answer.ok) throw new Error(`${name}: ${answer.status}`);
  return answer.json();
}

// These three follow records/version_names.py, so that a name means one release here and in `kbgen audit`.
const bare = (text) => text.toLowerCase().replace(/^v/, "");

// Equal for 1.2 and 1.2.0, and for 1.0b1 and 1.0.0-beta.1.
function versionKey(text) {
  const parts = /^(\d+(?:\.\d+)*)([-_.]?[a-z][\w.-]*)?$/.exec(bare(text));
  if (!parts) return bare(text);
  const unpadded = (word) => word.replace(/^0+(?=\d)/, "");
  const numbers = parts[1].split(".").map(unpadded).join(".").replace(/(\.0)+$/, "");
  const [stage, ...rest] = (parts[2]?.match(/[a-z]+|\d+/g) ?? []).map(unpadded);
  return JSON.stringify([numbers, (rest.length && STAGES.get(stage)) || stage, ...rest]);
}

export function find(releases, asked) {
  const key = versionKey(asked);
  const tests = [
    (release) => release.name === asked,
    (release) => bare(release.name) === bare(asked),
    (release) => bare(release.version) === bare(asked),
    (release) => versionKey(release.version) === key,
  ];
  for (const test of tests) {
    const found = releases.filter(test);
    if (found.length) return found;
  }
  return [];
}

// The release that `asked` names, or else a paragraph that says why there is none.
export function resolve(releases, asked, parameter) {
  const found = find(releases, asked);
  if (found.length === 1) return { release: found[0] };
  const link = (release) => {
    const params = new URLSearchParams(location.search);
    params.set(parameter, release.label);
    return element("a", { href: `?${params}` }, release.label);
  };
  const links = (some) => some.flatMap((release) => [link(release), " "]);
  const say = (...words) => ({ problem: element("p", { className: "kb-notice kb-warn" }, words) });
  if (found.length) return say(element("b", {}, `Several releases are called “${asked}”.`), " Choose one: ", links(found));
  const line = bare(asked).split(".").slice(0, 2).join(".");
  const sameLine = releases.filter((release) => `${release.version}.`.startsWith(`${line}.`));
  return say(
    element("b", {}, `“${asked}” is not a release that this site knows, so the answer for it is unknown.`),
    " It may be mistyped, a nightly build, or newer than this site. ",
    sameLine.length ? "Known releases near it: " : "The newest known: ",
    links((sameLine.length ? sameLine : releases).slice(-NEAR).reverse()),
  );
}

export function yankedNote(release) {
  const why = ` Its registry advises against it: ${release.yanked}`;
  return release.yanked && element("p", { className: "kb-notice kb-warn" }, element("b", {}, `${release.label} was yanked.`), why);
}

// `ranges` are [end, state, …]: each covers the releases from the one before it up to `end`.
export const rangeOf = (ranges, release) => ranges.find(([end]) => release.index < end);

// The nearest later release to move to. A yanked one is never offered, and a preview only for want of another.
export function fixAfter(ranges, releases, release) {
  let preview;
  for (const [at, [end, state]] of ranges.entries()) {
    if (state !== "fixed") continue;
    for (let index = Math.max(ranges[at - 1]?.[0] ?? 0, release.index + 1); index < end; index++) {
      const later = releases[index];
      if (later.yanked || later.series !== release.series) continue;
      if (later.stable) return later;
      preview ??= later;
    }
  }
  return preview;
}

function addList(input, releases) {
  const option = (release) => new Option(release.label + (release.yanked ? " (yanked)" : ""), release.label);
  const group = (label, stable) => {
    const options = releases.filter((release) => release.stable === stable).map(option);
    return options.length > 0 && element("optgroup", { label }, options.reverse());
  };
  const ariaLabel = `Pick from a list: ${input.labels[0].textContent.toLowerCase()}`;
  const list = element("select", { ariaLabel }, new Option("Pick a release", ""), group("Stable", true), group("Previews", false));
  list.addEventListener("change", () => {
    input.value = list.value;
    form.requestSubmit();
  });
  input.after(list);
}

// An address that names no version takes the one that the reader gave on an earlier page.
function recallVersion() {
  const url = new URL(location);
  const version = kept.read();
  if (!version || ["version", "from", "to"].some((name) => url.searchParams.has(name))) return;
  url.searchParams.set("version", version);
  history.replaceState(null, "", url);
}

// Links carry it too, so that it also reaches a new tab.
function keepVersion(version) {
  kept.write(version);
  for (const link of document.querySelectorAll("article a[href]:not(#reply a, [href^='#'])")) {
    const toSource = link.origin === sourcePage.origin && link.pathname === sourcePage.pathname;
    if (toSource || link.closest("[data-same-source]")) link.search = version && new URLSearchParams({ version });
  }
}

// Calls `show(releases, asked, more)` now and at each change. `more` is what `load` gave.
export function start(show, load) {
  const inputs = [...form.querySelectorAll("input")];
  const reply = document.getElementById("reply");
  let listed;
  let loaded;
  let turn = 0;

  const loadReleases = () =>
    data("releases.json").then((releases) => {
      releases.forEach((release, index) => (release.index = index));
      if (!form.querySelector("select")) inputs.forEach((input) => addList(input, releases));
      return releases;
    });

  async function update(fill) {
    const mine = ++turn;
    const params = new URLSearchParams(location.search);
    const parameter = params.has("from") ? "from" : "version";
    const asked = { parameter, version: params.get(parameter)?.trim() ?? "", to: params.get("to")?.trim() ?? "" };
    if (fill) for (const input of inputs) input.value = asked[input.name];
    const chosen = asked.version || asked.to;
    form.querySelector("[type=reset]")?.toggleAttribute("hidden", !chosen);
    form.ariaBusy = "true";
    try {
      const [releases, more] = await Promise.all([(listed ??= loadReleases()), chosen && (loaded ??= load?.())]);
      if (mine !== turn) return;
      for (const input of inputs) input.nextElementSibling.value = find(releases, input.value)[0]?.label ?? "";
      const named = find(releases, asked.version);
      keepVersion(named.length === 1 ? named[0].label : "");
      show(releases, asked, more);
    } catch {
      listed = loaded = undefined;
      if (mine !== turn) return;
      // No answer is better than the last version's.
      show([], { version: "", to: "" });
      const words = "The releases could not be loaded, so there is no answer. Try again, or read the ranges on this page.";
      if (chosen) reply.replaceChildren(element("p", { className: "kb-notice kb-bad" }, words));
    }
    form.ariaBusy = "false";
  }

  function go(version, to) {
    const url = new URL(location);
    url.search = new URLSearchParams(Object.entries(to ? { from: version, to } : { version }).filter(([, value]) => value));
    if (url.href !== location.href) history.pushState(null, "", url);
    return update(true);
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await go(...inputs.map((input) => input.value.trim()));
    reply.scrollIntoView({ block: "nearest" });
  });
  form.addEventListener("reset", () => {
    go("");
    inputs[0].focus();
  });
  addEventListener("popstate", () => update(true));
  // The reader may have begun to type before this script arrived.
  const typing = inputs.some((input) => input === document.activeElement && input.value);
  const isLinkToAnswer = location.search && !location.hash && location.pathname.startsWith(sourcePage.pathname);
  if (!typing) recallVersion();
  update(!typing).then(() => {
    // A source's profile may fill the first screen.
    const isOutOfSight = scrollY === 0 && reply.getBoundingClientRect().bottom > innerHeight;
    if (isLinkToAnswer && isOutOfSight) form.scrollIntoView();
  });
}
