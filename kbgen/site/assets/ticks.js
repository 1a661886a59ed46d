// The checklist's ticks. They outlast a reload, and follow an item into the list for a version.

import { stored } from "kbgen/storage.js";

const checklist = document.getElementById("checklist");
const saved = stored("localStorage", `ticks ${new URL("../", import.meta.url).pathname}`);

// For each finding, the advice that was ticked. Advice that has changed since is not yet done.
let ticks = {};
const adviceOf = (box) => box.closest("label").textContent;

function restore() {
  ticks = saved.read() ?? ticks;
  for (const box of checklist.querySelectorAll("input[type=checkbox]")) {
    box.checked = ticks[box.value] === adviceOf(box);
  }
}

function save(box) {
  ticks = saved.read() ?? ticks;
  if (box.checked) ticks[box.value] = adviceOf(box);
  else delete ticks[box.value];
  saved.write(ticks);
}

// The reader may have ticked a box before this script arrived.
checklist.querySelectorAll("input:checked").forEach(save);
restore();
checklist.addEventListener("change", (event) => {
  save(event.target);
  restore();
});
new MutationObserver(restore).observe(checklist, { childList: true, subtree: true });
// Another tab has changed them.
addEventListener("storage", restore);
