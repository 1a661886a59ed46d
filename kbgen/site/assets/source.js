// On a source's page: what applies to one release, what an upgrade changes, and the checklist for it.

import { data, element, fixAfter, mark, rangeOf, resolve, sourcePage, start, yankedNote } from "kbgen/picker.js";

const AT_FIRST = 50;

const byId = (id) => document.getElementById(id);
const root = new URL("../../", sourcePage);
const everyVersion = byId("checklist-scope").textContent;

const counted = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const series = (parts) => new Intl.ListFormat("en-GB").format(parts);
// As in every field, backticks make code and nothing else is markup.
const inline = (text) => text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, at) => (at % 2 ? element("code", {}, part) : part));

// A finding's answer in one release.
function answerIn(finding, release, { texts, words, clear }) {
  const [, state, why] = rangeOf(finding.ranges, release);
  const own = words[finding.half === "capability" ? "capability" : "defect"];
  const marks = finding.marks.map(([classes, text]) => [texts[classes], texts[text]]);
  return { finding, release, state, isClear: clear.includes(state), why: texts[why], words: own, marks };
}

function link({ finding, release }) {
  const href = `${root}${finding.address}?${new URLSearchParams({ version: release.label })}`;
  const flag = finding.flag && [" ", element("span", { className: "kb-flag" }, finding.flag)];
  return [element("a", { href }, inline(finding.title)), flag];
}

const cautions = ({ marks }) => marks.map(([className, text]) => element("span", { className }, text));

const condition = ({ onlyIf }) => onlyIf && element("p", { className: "kb-only-if" }, element("b", {}, "Only if: "), inline(onlyIf));

// A fix is no place to stop if that release has another defect.
function beyondTheFix(fix, safe) {
  if (fix === safe) return null;
  const words = safe ? `The lowest later release with no known defect is ${safe.label}.` : "No later release is known to be free of defects.";
  return element("p", { className: "kb-safe" }, words);
}

function card(answer, releases, safe, before) {
  const { finding, release, state, isClear, words } = answer;
  const fix = !isClear && fixAfter(finding.ranges, releases, release);
  const stateIn = (one) => mark([words[one.state][0], `${one.release.label}: ${words[one.state][1].toLowerCase()}`]);
  const doubted = before?.state === "unknown" && state !== "unknown" ? before : answer;
  return element(
    "li",
    {},
    element("h4", {}, link(answer)),
    finding.advice && !isClear && element("p", {}, inline(finding.advice)),
    !isClear && condition(finding),
    element("p", { className: "kb-why" }, before && `In ${doubted.release.label}: `, inline(doubted.why)),
    before && element("p", { className: "kb-move" }, stateIn(before), element("span", { ariaHidden: "true" }, "→"), stateIn(answer)),
    fix && finding.half !== "capability" && beyondTheFix(fix, safe),
    element(
      "p",
      { className: "kb-meta" },
      cautions(answer),
      fix && mark([words.fixed[0], `${words.fixed[1]} in ${fix.label}`]),
    ),
  );
}

// A long list shows its start, which is its worst, and the rest on request.
function list(tag, className, items, draw) {
  const made = element(tag, { className }, items.slice(0, AT_FIRST).map(draw));
  if (items.length <= AT_FIRST) return [made];
  const onclick = () => {
    made.append(...items.slice(AT_FIRST).map(draw));
    const focused = document.activeElement === more;
    more.remove();
    if (focused) made.children[AT_FIRST].querySelector("a, input").focus();
  };
  const more = element("button", { onclick }, `Show all ${items.length.toLocaleString("en")}`);
  return [made, more];
}

function group(name, title, items, draw, folded) {
  if (!items.length) return null;
  const heading = element("h3", {}, title, " ", element("small", {}, `(${items.length.toLocaleString("en")})`));
  const cards = list("ol", "kb-cards", items, draw);
  const id = `group-${name}`;
  return folded ? element("details", { id }, element("summary", {}, heading), cards) : element("section", { id }, heading, cards);
}

function worst(answers) {
  const defects = answers.filter(({ finding }) => ["defect", "both"].includes(finding.half));
  if (!answers.length) return "";
  const single = answers.length === 1;
  if (!defects.length) return single ? " It is not marked as a defect." : " None of them is marked as a defect.";
  const { severity } = defects[0].finding;
  const every = single ? "It is a defect" : "They are all defects";
  const share = defects.length === answers.length ? every : counted(defects.length, "of them is a defect", "of them are defects");
  const rated = severity ? `, ${defects.length > 1 ? "the worst " : ""}of ${severity} severity` : "";
  return ` ${share}${rated}.`;
}

// Where to go from a release that has a defect, or may.
function safeAdvice(answers, safe) {
  if (!answers.some(({ finding, isClear }) => !isClear && finding.half !== "capability")) return null;
  if (!safe) return answers.some(({ state }) => state === "applies") && " No later release is known to be free of defects.";
  return [" The lowest later release with no known defect is ", element("b", { id: "safe-in" }, safe.label), "."];
}

function oneVersion(answers, release, releases, safe, { words, clear, leftOut }) {
  const inState = (...states) => answers.filter(({ state }) => states.includes(state));
  const [applies, likely, unknown, included] = ["applies", "likely", "unknown", "included"].map((state) => inState(state).length);
  const unplaced = inState("has", "lacks").length;
  const inDoubt = likely || unknown || included || unplaced || leftOut;
  const parts = [
    applies ? counted(applies, "finding applies", "findings apply") : `no finding ${inDoubt ? "is known to apply" : "applies"}`,
    likely && counted(likely, "probably applies", "probably apply"),
  ];
  const verdict = [
    element("b", {}, `In ${release.label}, ${series(parts.filter(Boolean))}.`),
    worst(inState("applies", "likely")),
    unknown > 0 && ` For ${counted(unknown, "finding", "findings")}, the answer is unknown.`,
    unplaced > 0 && ` ${counted(unplaced, "finding cites", "findings cite")} a change without saying whether it is the cure or the cause, and so may apply.`,
    included > 0 && ` This release has ${counted(included, "change that a finding describes", "changes that findings describe")}.`,
    safeAdvice(answers, safe),
  ];
  const draw = (answer) => card(answer, releases, safe);
  // A capability's change and a defect's go under one heading.
  const groups = Object.entries(words.defect).map(([state, title]) => {
    if (state === "has") return null;
    const members = state === "included" ? inState("has", "included") : inState(state);
    return group(state, mark(title), members, draw, clear.includes(state));
  });
  return { verdict, groups };
}

function upgrade(befores, afters, from, to, releases, safe, { effects }) {
  const pairs = afters.map((after, at) => ({ after, before: befores[at], effect: effects[befores[at].state][after.state] }));
  const having = (wanted) => pairs.filter((pair) => pair.effect === wanted);
  const [fixes, brings, stays, gains, loses, unknown] = ["fixed", "arrives", "stays", "gains", "loses", "unknown"].map(having);
  // Going back to before a finding began, or losing a capability, is not a fix.
  const mended = fixes.every(({ after }) => after.state === "fixed" && after.finding.half !== "capability");
  const verb = mended ? "fixes" : "fixes or removes";
  const move = `${to.index < from.index ? "Going back" : "Going"} from ${from.label} to ${to.label}`;
  const findings = ({ length }) => (length ? counted(length, "finding", "findings") : "none");
  const changes = ({ length }) =>
    counted(length, "change that may be the cure or the cause of a defect", "changes that may each be the cure or the cause of a defect");
  // "Fixes none" would be false of an upgrade that gains the cure.
  const inDoubt = gains.length + loses.length > 0;
  const known = [[verb, fixes], ["brings", brings], ["leaves", stays]].filter(([, some]) => some.length || !inDoubt);
  const doubtful = [["gains", gains], ["loses", loses]].filter(([, some]) => some.length);
  const clauses = [...known.map(([does, some]) => `${does} ${findings(some)}`), ...doubtful.map(([does, some]) => `${does} ${changes(some)}`)];
  const verdict = [
    element("b", {}, `${move} ${series(clauses)}.`),
    unknown.length > 0 && ` For ${unknown.length.toLocaleString("en")} more, it can’t be told.`,
    safeAdvice(afters, safe),
  ];
  const draw = ({ after, before }) => card(after, releases, safe, before);
  const groups = [
    group("fixes", `What it ${verb}`, fixes, draw),
    group("brings", "What it brings", brings, draw),
    group("stays", "What stays", stays, draw),
    group("gains", "Changes that it gains", gains, draw),
    group("loses", "Changes that it loses", loses, draw),
    group("unknown", "What can’t be told", unknown, draw),
  ];
  return { verdict, groups };
}

function checklist(answers, release, { words, clear }) {
  const order = Object.keys(words.defect).filter((state) => !clear.includes(state));
  const advised = order.flatMap((state) => answers.filter((answer) => answer.state === state && answer.finding.advice));
  const row = (answer) => {
    const { address: value, advice } = answer.finding;
    const box = element("input", { type: "checkbox", value });
    const facts = [element("span", {}, link(answer)), cautions(answer), mark(answer.words[answer.state])];
    return element("li", {}, element("label", {}, box, element("span", {}, inline(advice))), condition(answer.finding), element("p", { className: "kb-meta" }, facts));
  };
  const scope = advised.length
    ? `What to do on ${release.label}. Findings that are fixed there, or not in it, are left out.`
    : `No finding has advice for ${release.label}.`;
  return { scope, advice: list("ul", "kb-checklist", advised, row) };
}

function view(releases, asked, states) {
  if (!asked.version && !asked.to) return {};
  if (!asked.version) return { notes: [element("p", { className: "kb-notice kb-warn" }, "Give the version that you run now, too.")] };
  const ends = [resolve(releases, asked.version, asked.parameter), ...(asked.to ? [resolve(releases, asked.to, "to")] : [])];
  if (ends.some((end) => end.problem)) return { notes: ends.map((end) => end.problem) };
  if (states.findings.some(({ ranges }) => ranges.at(-1)[0] !== releases.length)) throw new Error("the site has been rebuilt");
  const [from, to = from] = ends.map((end) => end.release);
  const answersIn = (release) => states.findings.map((finding) => answerIn(finding, release, states));
  const answers = answersIn(to);
  const safe = fixAfter(states.safe, releases, to);
  const { verdict, groups } =
    to === from ? oneVersion(answers, to, releases, safe, states) : upgrade(answersIn(from), answers, from, to, releases, safe, states);
  const missing = states.leftOut > 0 && ` This leaves out ${counted(states.leftOut, "finding", "findings")} that could not be published.`;
  const notes = [element("p", { className: "kb-verdict" }, verdict, missing), [...new Set([from, to])].map(yankedNote)];
  return { notes, groups, ...checklist(answers, to, states) };
}

function show(releases, asked, states) {
  const { notes = [], groups, scope = everyVersion, advice = [] } = view(releases, asked, states);
  byId("reply").replaceChildren(...notes.flat().filter(Boolean));
  byId("chosen").replaceChildren(...(groups ?? []).filter(Boolean));
  byId("chosen-advice").replaceChildren(...advice);
  byId("checklist-scope").textContent = scope;
  byId("ranges").hidden = byId("all-advice").hidden = Boolean(groups);
  for (const page of document.querySelectorAll(".kb-pager a")) page.search = location.search;
}

addEventListener("beforeprint", () => document.querySelectorAll("#chosen button, #chosen-advice button").forEach((more) => more.click()));
start(show, () => data("states.json"));
