// What every page does. Each page works without it, except for search.

const script = document.getElementById("kb-script");
const root = new URL("../", script.src);
const load = (name) => import(new URL(script.dataset[name], document.baseURI));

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

// On a phone, code scrolls sideways, and the quote may start out of sight.
function revealQuotes() {
  for (const code of document.querySelectorAll(".kb-code")) {
    const quote = code.querySelector("mark")?.getBoundingClientRect();
    const { left, right } = code.getBoundingClientRect();
    if (quote?.right > right) code.scrollLeft = Math.min(quote.right - right + 12, quote.left - (left + right) / 2);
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

function versionPicker() {
  const picker = document.getElementById("version");
  const table = document.querySelector(".kb-matrix");
  if (!picker || !table) return;
  const show = () => {
    picker.value = new URLSearchParams(location.search).get("version") ?? "";
    // The options follow the columns, with "All versions" for the column of titles.
    const column = (picker.selectedIndex = Math.max(picker.selectedIndex, 0));
    const counts = new Map();
    for (const row of table.rows) {
      for (const cell of row.cells) cell.hidden = column && cell.cellIndex && cell.cellIndex !== column;
      const word = row.rowIndex && row.cells[column].firstChild.textContent.toLowerCase().replace("moved", "same");
      if (word) counts.set(word, (counts.get(word) ?? 0) + 1);
    }
    const parts = [...counts].map(([word, n]) => `${word} for ${n} ${n === 1 ? "finding" : "findings"}`);
    const verdict = column ? `The cited code in ${picker.value}: ${parts.join("; ")}.` : "";
    document.getElementById("verdict").textContent = verdict;
    for (const link of document.querySelectorAll(".kb-pager a")) link.search = location.search;
  };
  picker.addEventListener("change", () => {
    const url = new URL(location);
    url.search = picker.value ? new URLSearchParams({ version: picker.value }) : "";
    history.pushState(null, "", url);
    show();
  });
  addEventListener("popstate", show);
  show();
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
    if (event.target.matches("input[type=search], textarea, select")) return;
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
  Promise.all([load("browse"), startSearch()]).then(([browse, search]) => browse.start(search));
}
themeSwitch();
copyButtons();
releaseStrips();
revealQuotes();
versionPicker();
printButton();
searchBoxes();
revealTarget();
addEventListener("hashchange", revealTarget);
