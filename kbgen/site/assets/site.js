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

function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  let folded = target?.closest("details:not([open])");
  if (!folded) return;
  for (; folded; folded = folded.closest("details:not([open])")) folded.open = true;
  target.scrollIntoView();
}

// An excerpt is one stop for Tab, at its quote. The arrow keys then go from line to line.
function lineLinks() {
  for (const code of document.querySelectorAll(".kb-code:has([id])")) {
    const links = [...code.querySelectorAll("[id] > a")];
    const stopAt = (stop) => links.forEach((link) => (link.tabIndex = link === stop ? 0 : -1));
    stopAt(code.querySelector("[id]:has(mark) > a") ?? links[0]);
    code.addEventListener("keydown", (event) => {
      const at = links.indexOf(event.target);
      const next = links[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: links.length - 1 }[event.key]];
      if (at < 0 || !next || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      next.closest("details")?.setAttribute("open", "");
      stopAt(next);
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
  let page;
  for (const link of document.querySelectorAll(".kb-strip > ol a[href]")) {
    const strip = link.closest(".kb-strip");
    link.ariaExpanded = "false";
    link.addEventListener("click", async (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      page ??= fetch(link.href).then(async (answer) =>
        new DOMParser().parseFromString(await answer.text(), "text/html"),
      );
      const part = (await page.catch(() => null))?.getElementById(link.hash.slice(1));
      if (!part) return location.assign(link.href);
      const opening = link.ariaExpanded === "false";
      for (const other of strip.querySelectorAll("[aria-expanded]")) other.ariaExpanded = "false";
      strip.querySelector(".kb-changes")?.remove();
      if (!opening) return;
      link.ariaExpanded = "true";
      link.closest("ol").after(part.cloneNode(true));
    });
  }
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
themeSwitch();
copyButtons();
releaseStrips();
lineLinks();
printButton();
searchBoxes();
revealTarget();
addEventListener("hashchange", revealTarget);
