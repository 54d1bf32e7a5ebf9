
// The page.
// The address after '#' keeps the function, the step and the line, so that a view can be linked to.
/* global neighbourhood, drawGraph, Pane, element, clickedData, parseRemarks, drawRemarks, readStep */

/**
 * The data, which must agree with what `Record::html` writes.
 * @typedef {{title: string, files: SourceFile[], functions: ReportedFunction[]}} PassReport
 * @typedef {{path: string, lines: Record<number, string> | null}} SourceFile
 */
/**
 * @typedef {object} ReportedFunction
 * @property {string} name
 * @property {[file: number, first: number, last: number][]} source
 * @property {Step[]} steps
 * @property {string[]} remarks
 * @property {[name: string, step: number, line: string][]} callers Those that it was inlined into, and where.
 * @property {[text: string, at: [file: number, line: number] | null][] | null} assembly
 */
/**
 * @typedef {object} View
 * @property {ReportedFunction | null} function
 * @property {number} step
 * @property {string | null} line
 * @property {string | null | undefined} block
 * @property {Blocks} blocks
 * @property {Remark[]} remarks
 */

const NEARBY_BLOCKS = 60;
/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {"filter" | "search" | "marks" | "whole" | "all-remarks"} id */
const inputById = id => /** @type {HTMLInputElement} */ (byId(id));
/** @param {"functions" | "steps"} id */
const selectById = id => /** @type {HTMLSelectElement} */ (byId(id));
/** @type {PassReport} */
const report = JSON.parse(/** @type {string} */ (byId("data").textContent));
/** @type {View} */
const view = { function: null, step: 0, line: null, block: null, blocks: new Map(), remarks: [] };
// `start` chooses a function before anything asks for it.
const shownFunction = () => /** @type {ReportedFunction} */ (view.function);
/** @param {string | null} name */
const functionNamed = name => report.functions.find(other => other.name === name) ?? report.functions[0];
const panes = Object.fromEntries(["source", "ir", "assembly"].map(id => [id, new Pane(byId(id), followClick)]));

function sourceRows() {
  return shownFunction().source.flatMap(([file, first, last]) => {
    // Only a file that no function names has no `lines`.
    const { path } = report.files[file], lines = /** @type {Record<number, string>} */ (report.files[file].lines);
    /** @type {Row[]} */
    const rows = [{ text: path, kind: "heading" }];
    for (let number = first; number <= last && number in lines; number++) {
      rows.push({ margin: String(number).padStart(5), text: lines[number], line: `${file}:${number}` });
    }
    return rows.length > 1 ? rows : [...rows, { text: "This file could not be read.", kind: "note" }];
  });
}

/**
 * What narrows the remarks: a search, or else the chosen line, or else the chosen pass.
 * @returns {[description: string, (remark: Remark) => boolean]}
 */
function remarkFilter() {
  const sought = inputById("search").value, { pass } = shownFunction().steps[view.step];
  if (inputById("all-remarks").checked) return ["", () => true];
  if (sought) return [", that match", remark => remark.text.includes(sought)];
  if (view.line) return [`, on line ${view.line.split(":")[1]}`, remark => remark.line === view.line];
  return view.step ? [`, from ${pass}`, remark => remark.pass === pass] : ["", () => true];
}

function showRemarks() {
  const [description, isShown] = remarkFilter(), shown = view.remarks.filter(isShown);
  byId("remarks-note").textContent = `${shown.length} of ${view.remarks.length}${description}`;
  byId("remarks").replaceChildren(...drawRemarks(shown, view.line, inputById("search").value));
}

function showGraph() {
  const { blocks } = view, isLarge = blocks.size > NEARBY_BLOCKS, isPartial = isLarge && !inputById("whole").checked;
  if (!view.block || !blocks.has(view.block)) view.block = blocks.keys().next().value;
  const shown = isPartial ? neighbourhood(blocks, /** @type {string} */ (view.block), NEARBY_BLOCKS) : blocks;
  byId("whole-label").hidden = !isLarge;
  byId("graph-note").textContent = isPartial ? `${shown.size} of ${blocks.size}, around ${view.block}` : `${blocks.size} blocks`;
  const box = byId("graph");
  box.replaceChildren(drawGraph(shown, blocks));
  for (const node of /** @type {NodeListOf<SVGElement>} */ (box.querySelectorAll(".node"))) {
    const block = /** @type {Block} */ (blocks.get(/** @type {string} */ (node.dataset.block)));
    node.classList.toggle("linked", view.line !== null && block.lines.has(view.line));
    node.classList.toggle("focus", node.dataset.block === view.block);
  }
  box.querySelector(".focus")?.scrollIntoView({ block: "center", inline: "center" });
}

function showMatchCounts() {
  for (const [id, pane] of Object.entries(panes)) {
    const { matches, found } = pane, place = found < 0 ? "" : `${matches.indexOf(found) + 1} of `;
    byId(`${id}-matches`).textContent = pane.sought ? `${place}${matches.length} found` : "";
  }
}

// All that depends on the chosen step, line and block.
function showChoice() {
  for (const pane of Object.values(panes)) pane.markLine(view.line);
  showGraph();
  showRemarks();
  showMatchCounts();
  history.replaceState(null, "", addressOf(shownFunction().name, view.step, view.line));
}

/**
 * @param {string} name
 * @param {number} step
 * @param {string | null} line
 */
function addressOf(name, step, line) {
  return `#${new URLSearchParams({ function: name, step: String(step), ...(line && { line }) })}`;
}

/**
 * Marks a source line or a block everywhere, and brings it into sight in every pane but the one that was clicked.
 * @param {{line?: string, block?: string}} target
 * @param {Pane} [clicked]
 */
function follow({ line, block }, clicked) {
  view.line = line ?? null;
  view.block = block ?? [...view.blocks.values()].find(other => line && other.lines.has(line))?.name ?? view.block;
  for (const pane of Object.values(panes)) {
    if (pane !== clicked && (line || block)) pane.reveal(row => line ? row.line === line : row.block === block);
  }
  showChoice();
}

/**
 * A second click on the chosen line of the source lets it go.
 * @param {{line?: string, block?: string}} target
 * @param {Pane} clicked
 */
function followClick(target, clicked) {
  follow(clicked === panes.source && target.line === view.line ? {} : target, clicked);
}

/** @param {number} step */
function showStep(step) {
  const { steps } = shownFunction();
  selectById("steps").selectedIndex = view.step = Math.max(0, Math.min(step, steps.length - 1));
  byId("ir-title").textContent = view.step ? `CLIF after ${steps[view.step].pass}` : `CLIF (${steps[0].pass})`;
  const showsChanges = inputById("marks").checked && view.step > 0 && steps[view.step].pass !== "renumber";
  const { rows, blocks } = readStep(steps, view.step, showsChanges);
  panes.ir.show(rows, "The function was removed.");
  const anchor = rows.find(row => view.line && row.line === view.line) ?? rows.find(row => row.changed);
  panes.ir.scrollTo(anchor ? rows.indexOf(anchor) : 0);
  Object.assign(view, { blocks, block: anchor?.block });
  showChoice();
}

/** @param {ReportedFunction} chosen */
function showFunction(chosen, step = 0) {
  const remarks = parseRemarks(chosen.remarks, report.files.map(file => file.path));
  Object.assign(view, { function: chosen, line: null, block: null, remarks });
  selectById("functions").value = chosen.name;
  byId("steps").replaceChildren(...chosen.steps.map(({ pass, edits }, index) => {
    const [gone, come] = edits.reduce(([gone, come], edit) => [gone + edit[1], come + edit[2].length], [0, 0]);
    return new Option(index && pass !== "renumber" ? `${pass}  +${come} \u2212${gone}` : pass);
  }));
  const links = chosen.callers.map(caller => Object.assign(element("a", "", caller[0]), { href: addressOf(...caller) }));
  byId("callers").replaceChildren(...(links.length ? ["Inlined into", ...links] : []));
  /** @type {Row[]} */
  const assembly = (chosen.assembly ?? []).map(([text, at]) => ({ text, line: at?.join(":"), kind: /^\S/.test(text) && "heading" }));
  panes.source.show(sourceRows(), "The IR names no source line.");
  panes.assembly.show(assembly, "No code was generated for this function.");
  for (const pane of Object.values(panes)) pane.scrollTo(0);
  showStep(step);
}

function showAddress() {
  const state = new URLSearchParams(location.hash.slice(1)), line = state.get("line");
  showFunction(functionNamed(state.get("function")), Math.trunc(Number(state.get("step"))) || 0);
  if (line) follow({ line });
}

function listFunctions() {
  const wanted = inputById("filter").value.toLowerCase();
  const options = document.createDocumentFragment();
  for (const { name } of report.functions) if (name.toLowerCase().includes(wanted)) options.append(new Option(name, name));
  byId("functions").replaceChildren(options);
}

function showNextChange() {
  const { rows, current } = panes.ir;
  /** @param {number} index */
  const starts = index => rows[index].changed && !rows[index - 1]?.changed;
  const atEnd = panes.ir.box.scrollTop + panes.ir.box.clientHeight >= panes.ir.box.scrollHeight - 1;
  const next = atEnd ? -1 : rows.findIndex((_, index) => index > current && starts(index));
  panes.ir.scrollTo(next < 0 ? rows.findIndex(row => row.changed) : next);
}

function search() {
  for (const pane of Object.values(panes)) pane.search(inputById("search").value);
  showRemarks();
  showNextMatches();
}

function showNextMatches() {
  for (const pane of Object.values(panes)) pane.showNextMatch();
  showMatchCounts();
}

/** @param {KeyboardEvent} event */
function obeyKey(event) {
  const isTyping = event.target === byId("filter") || event.target === byId("search");
  /** @type {Record<string, () => void>} */
  const actions = isTyping ? { Enter: showNextMatches } : {
    ArrowLeft: () => showStep(view.step - 1),
    ArrowRight: () => showStep(view.step + 1),
    Escape: () => follow({}),
    "/": () => inputById("search").select(),
  };
  if (event.altKey || !(event.key in actions)) return;
  event.preventDefault();
  actions[event.key]();
}

function start() {
  Object.assign(byId("title"), { textContent: report.title.split(/[\\/]/).at(-1), title: report.title });
  document.title = `${report.title}: pass report`;
  if (!report.functions.length) return panes.ir.show([], "The module has no function to show.");
  byId("filter").addEventListener("input", listFunctions);
  byId("search").addEventListener("input", search);
  byId("functions").addEventListener("change", () => showFunction(functionNamed(selectById("functions").value)));
  byId("steps").addEventListener("change", () => showStep(selectById("steps").selectedIndex));
  byId("marks").addEventListener("change", () => showStep(view.step));
  byId("whole").addEventListener("change", showGraph);
  byId("all-remarks").addEventListener("change", showRemarks);
  byId("next-change").addEventListener("click", showNextChange);
  byId("graph").addEventListener("click", event => {
    const block = clickedData(event, "[data-block]")?.block;
    if (block) follow({ block });
  });
  byId("remarks").addEventListener("click", event => {
    const line = clickedData(event, ".remark")?.line;
    if (line && getSelection()?.isCollapsed) follow({ line });
  });
  addEventListener("keydown", obeyKey);
  addEventListener("hashchange", showAddress);
  listFunctions();
  showAddress();
}

start();
