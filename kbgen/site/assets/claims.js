// A claim's words open a copy of their evidence just below them. Without this, they are a plain link.

const GAP = 6;
const MARGIN = 8;

const panel = Object.assign(document.createElement("div"), { className: "kb-evidence", popover: "manual", tabIndex: -1 });
panel.setAttribute("role", "dialog");
let opener = null;

/** The copy has no ids, and none of the controls that work only in the original. */
function copyOf(evidence) {
  const copy = evidence.cloneNode(true);
  for (const each of [copy, ...copy.querySelectorAll("[id]")]) each.removeAttribute("id");
  for (const button of copy.querySelectorAll("button")) button.remove();
  return copy;
}

function toolbar(evidence) {
  const bar = Object.assign(document.createElement("p"), { className: "kb-evidence-bar" });
  const whole = Object.assign(document.createElement("a"), { href: `#${evidence.id}`, textContent: "Go to this evidence" });
  const closer = Object.assign(document.createElement("button"), { type: "button", textContent: "Close" });
  closer.addEventListener("click", () => close({ returnFocus: true }));
  bar.append(whole, closer);
  return bar;
}

/** Under the last line of the words, and as wide as the text around them. */
function place() {
  if (!opener) return;
  const column = opener.closest(".kb-prose").getBoundingClientRect();
  const lastLine = [...opener.getClientRects()].at(-1);
  panel.style.left = `${column.left + scrollX}px`;
  panel.style.width = `${column.width}px`;
  panel.style.top = `${lastLine.bottom + scrollY + GAP}px`;
}

/** A long excerpt scrolls to its quote, and the page scrolls just enough to show the panel. */
function reveal() {
  const scroller = panel.lastElementChild;
  const quote = scroller.querySelector("mark")?.getBoundingClientRect();
  const box = scroller.getBoundingClientRect();
  if (quote && quote.bottom > box.bottom) scroller.scrollTop = quote.top - box.top - box.height / 2;
  const hidden = panel.getBoundingClientRect().bottom + MARGIN - innerHeight;
  const roomAbove = opener.getBoundingClientRect().top - MARGIN;
  if (hidden > 0) scrollBy(0, Math.min(hidden, roomAbove));
}

function open(claim, evidence) {
  close();
  opener = claim;
  claim.ariaExpanded = "true";
  panel.ariaLabel = `Evidence for: ${claim.textContent}`;
  panel.replaceChildren(toolbar(evidence), copyOf(evidence));
  panel.showPopover();
  place();
  reveal();
  panel.focus({ preventScroll: true });
}

function close({ returnFocus = false } = {}) {
  if (!opener) return;
  const claim = opener;
  opener = null;
  claim.ariaExpanded = "false";
  panel.hidePopover();
  if (returnFocus) claim.focus({ preventScroll: true });
}

/** Tab leaves the panel at either end for the words, so reading goes on where it stopped. */
function leaveByTab(event) {
  const stops = [...panel.querySelectorAll("a[href], button, summary, [tabindex]")].filter(
    (stop) => stop.tabIndex >= 0 && stop.checkVisibility(),
  );
  const edges = event.shiftKey ? [panel, stops[0]] : [stops.at(-1)];
  if (!edges.includes(event.target)) return;
  close({ returnFocus: true });
  if (event.shiftKey) event.preventDefault();
}

function start() {
  for (const claim of document.querySelectorAll(".kb-prose .kb-claim")) {
    // On another page than the record's own, the evidence is not at hand.
    const evidence = document.getElementById(claim.dataset.evidence);
    if (!evidence) continue;
    claim.ariaHasPopup = "dialog";
    claim.ariaExpanded = "false";
    claim.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      if (opener === claim) close();
      else open(claim, evidence);
    });
  }
  document.querySelector(".kb-prose").after(panel);
  panel.addEventListener("keydown", (event) => event.key === "Tab" && leaveByTab(event));
  addEventListener("keydown", (event) => event.key === "Escape" && close({ returnFocus: true }));
  addEventListener("click", (event) => {
    const staysOpen = panel.contains(event.target) ? !event.target.closest("a[href^='#']") : opener?.contains(event.target);
    if (!staysOpen) close();
  });
  addEventListener("resize", place);
}

if (panel.showPopover) start();
