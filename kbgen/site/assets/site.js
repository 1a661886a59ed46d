// What every page does. Each page works without it, except for search.

const root = new URL("../", import.meta.url);
const load = (name) => import(`kbgen/${name}.js`);

// A quicker answer needs no notice, which would only flicker.
const SLOW_MS = 200;
const LOADING = "Loading the search index…";

/** Calls `say` if `work` is slow, and gives what `work` does. */
function ifSlow(work, say) {
  const timer = setTimeout(say, SLOW_MS);
  return work.finally(() => clearTimeout(timer));
}

// The index's contents and all of its scripts are asked for at once, and not one after another.
async function loadSearch() {
  const folder = new URL("assets/search/", root);
  const request = () => fetch(new URL("contents.json", folder), { cache: "no-cache" });
  let early = request().catch(() => null);
  async function loadContents() {
    const answer = (await early) ?? (await request());
    early = null;
    if (!answer.ok) throw new Error(`${answer.status} for ${answer.url}`);
    return answer.json();
  }
  const [search] = await Promise.all(["search", "lookup", "query", "ranking", "results"].map(load));
  return search.start({ root, folder, loadContents, ifSlow });
}

let started;
const startSearch = () => (started ??= loadSearch());

function themeSwitch() {
  const html = document.documentElement;
  document.querySelector(".kb-theme")?.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (html.dataset.theme || system) === "dark" ? "light" : "dark";
    html.dataset.theme = next === system ? "" : next;
    try {
      localStorage["kbgen-theme"] = html.dataset.theme;
    } catch {
      // With storage blocked, the choice lasts for this page.
    }
  });
}

function copyButtons() {
  const here = document.getElementById("here");
  if (here) here.textContent = location.origin + location.pathname;
  for (const block of document.querySelectorAll(".kb-copy")) {
    const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
    button.setAttribute("aria-live", "polite");
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(block.firstElementChild.textContent);
        button.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(block.firstElementChild);
        button.textContent = "Selected";
      }
      setTimeout(() => (button.textContent = "Copy"), 1500);
    });
    block.append(button);
  }
}

// The target of a link is unfolded, and a line takes the keyboard's focus.
function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  let folded = target.closest("details:not([open])");
  if (folded) {
    for (; folded; folded = folded.closest("details:not([open])")) folded.open = true;
    target.scrollIntoView();
  }
  if (target.closest(".kb-code")) target.querySelector("a").focus({ preventScroll: true });
}

function followLinks() {
  revealTarget();
  // The browser moves the focus away again when it goes to the target itself.
  addEventListener("load", revealTarget);
  addEventListener("hashchange", revealTarget);
  // A link to the present target changes no address.
  addEventListener("click", (event) => {
    if (event.target.closest("a[href]")?.href === location.href) setTimeout(revealTarget);
  });
}

// An excerpt is one stop for Tab, at its quote. The arrow keys then go from line to line.
function lineLinks() {
  for (const code of document.querySelectorAll(".kb-code:has([id])")) {
    const links = [...code.querySelectorAll("[id] > a")];
    const stopAt = (stop) => links.forEach((link) => (link.tabIndex = link === stop ? 0 : -1));
    stopAt(code.querySelector("[id]:has(mark) > a") ?? links[0]);
    code.addEventListener("focusin", (event) => {
      if (links.includes(event.target)) stopAt(event.target);
    });
    code.addEventListener("keydown", (event) => {
      const at = links.indexOf(event.target);
      const next = links[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: links.length - 1 }[event.key]];
      if (at < 0 || !next || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      next.closest("details")?.setAttribute("open", "");
      next.focus();
    });
    for (const fold of code.querySelectorAll("details")) {
      // The one stop must not be shut away.
      fold.addEventListener("toggle", () => {
        if (!fold.open && fold.querySelector("[tabindex='0']")) stopAt(links.find((link) => !link.closest("details")));
      });
    }
  }
}

// A release in a finding's strip links to a page of differences. Its part is shown in place.
function releaseStrips() {
  for (const strip of document.querySelectorAll(".kb-strip:has(> ol a[href])")) {
    const links = [...strip.querySelectorAll(":scope > ol a")];
    const sentence = strip.querySelector(":scope > p > span");
    const choose = (chosen) => {
      for (const link of links) link.ariaExpanded = String(link === chosen);
      sentence.textContent = (chosen ?? links[0]).dataset.summary;
      for (const part of strip.querySelectorAll("[data-run]")) {
        part.classList.toggle("kb-chosen", `#${part.dataset.run}` === chosen?.hash);
      }
    };
    for (const link of links) {
      link.ariaExpanded = "false";
      link.addEventListener("click", (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        choose(link.ariaExpanded === "true" ? null : link);
      });
    }
  }
}

// Paper can't be unfolded.
function unfoldForPrint() {
  const opened = [];
  addEventListener("beforeprint", () => {
    opened.push(...document.querySelectorAll("main details:not([open])"));
    for (const fold of opened) fold.open = true;
  });
  addEventListener("afterprint", () => {
    for (const fold of opened.splice(0)) fold.open = false;
  });
}

function printButton() {
  document.getElementById("print")?.addEventListener("click", () => {
    document.body.classList.add("kb-only-checklist");
    print();
  });
  addEventListener("afterprint", () => document.body.classList.remove("kb-only-checklist"));
}

async function startSuggestions(form) {
  const panel = Object.assign(document.createElement("div"), { className: "kb-suggestions", hidden: true });
  panel.setAttribute("aria-live", "polite");
  form.append(panel);
  const say = (words) => {
    panel.replaceChildren(Object.assign(document.createElement("p"), { textContent: words }));
    panel.hidden = !form.contains(document.activeElement);
  };
  form.addEventListener("focusout", (event) => {
    if (!form.contains(event.relatedTarget)) panel.hidden = true;
  });
  try {
    const search = await ifSlow(startSearch(), () => say(LOADING));
    search.suggestIn(form, panel, () => say(LOADING));
  } catch {
    say("Search failed: its scripts could not be loaded.");
  }
}

async function startBrowsing() {
  const notice = document.getElementById("loading");
  const sayLoading = () => (notice.textContent = LOADING);
  try {
    const [browse, search] = await ifSlow(Promise.all([load("browse"), startSearch()]), sayLoading);
    browse.start(search, sayLoading);
  } catch {
    notice.textContent = "";
    document.getElementById("failure").hidden = false;
  }
}

function searchBoxes() {
  for (const form of document.querySelectorAll(".kb-search:not(.kb-browse *)")) {
    const begin = () => startSuggestions(form);
    if (document.activeElement === form.q) begin();
    else form.q.addEventListener("focus", begin, { once: true });
  }
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input:not([type=checkbox]), textarea, select")) return;
    event.preventDefault();
    [...document.querySelectorAll(".kb-search input")].pop().select();
  });
  const lost = document.querySelector("#not-found input");
  if (lost) {
    const name = location.pathname.split("/").filter(Boolean).pop() ?? "";
    lost.value = new URLSearchParams(`q=${name}`).get("q").replace(/\.(html|md)$/, "").replace(/[-_]+/g, " ");
  }
}

if (document.querySelector(".kb-browse")) startBrowsing();
if (document.getElementById("ask")) load(document.getElementById("chosen") ? "source" : "finding");
if (document.getElementById("checklist")) load("ticks");
if (document.querySelector(".kb-prose .kb-claim")) load("claims");
themeSwitch();
copyButtons();
releaseStrips();
lineLinks();
printButton();
unfoldForPrint();
searchBoxes();
followLinks();
