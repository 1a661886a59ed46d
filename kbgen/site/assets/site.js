// What every page does. Each page works without it, except for search.

const root = new URL("../", import.meta.url);
const load = (name) => import(`kbgen/${name}.js`);

let started;
const startSearch = () => (started ??= load("search").then((module) => module.start(root)));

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

function searchBoxes() {
  for (const form of document.querySelectorAll(".kb-search:not(.kb-browse *)")) {
    const begin = () => startSearch().then((search) => search.suggestIn(form));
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

if (document.querySelector(".kb-browse")) {
  Promise.all([load("browse"), startSearch()]).then(
    ([browse, search]) => browse.start(search),
    () => (document.getElementById("failure").hidden = false),
  );
}
if (document.getElementById("ask")) load(document.getElementById("chosen") ? "source" : "finding");
if (document.getElementById("checklist")) load("ticks");
themeSwitch();
copyButtons();
releaseStrips();
lineLinks();
printButton();
unfoldForPrint();
searchBoxes();
followLinks();
