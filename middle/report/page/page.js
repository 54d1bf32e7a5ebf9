
// The page.
// The address after '#' keeps the function, the step and the line, so that a view can be linked to.
/* global neighbourhood, drawGraph */

/**
 * The data, which must agree with what `Record::html` writes.
 * @typedef {{title: string, files: SourceFile[], functions: ReportedFunction[]}} PassReport
 * @typedef {{path: string, lines: Record<number, string> | null}} SourceFile
 * @typedef {{pass: string, edits: [at: number, gone: number, come: string[]][]}} Step
 */
/**
 * @typedef {object} ReportedFunction
 * @property {string} name
 * @property {[file: number, first: number, last: number][]} source
 * @property {Step[]} steps
 * @property {string[]} remarks
 * @property {[text: string, at: [file: number, line: number] | null][] | null} assembly
 */
/**
 * @typedef {object} Row
 * @property {string} text
 * @property {string} [margin]
 * @property {string} [aside]
 * @property {string | false} [kind]
 * @property {string} [line] "file:line" in the C source.
 * @property {string} [block]
 * @property {boolean} [changed]
 */
/**
 * @typedef {object} View
 * @property {ReportedFunction | null} function
 * @property {number} step
 * @property {string | null} line
 * @property {string | null | undefined} block
 * @property {Blocks} blocks
 */

const ROW_HEIGHT = 17, SPARE_ROWS = 20, NEARBY_BLOCKS = 60;
/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {"filter" | "marks" | "whole"} id */
const inputById = id => /** @type {HTMLInputElement} */ (byId(id));
/** @param {"functions" | "steps"} id */
const selectById = id => /** @type {HTMLSelectElement} */ (byId(id));
/** @type {PassReport} */
const report = JSON.parse(/** @type {string} */ (byId("data").textContent));
/** @type {View} */
const view = { function: null, step: 0, line: null, block: null, blocks: new Map() };
// `start` chooses a function before anything asks for it.
const shownFunction = () => /** @type {ReportedFunction} */ (view.function);

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/**
 * @param {Event} event
 * @param {string} selector
 */
function clickedData(event, selector) {
  const target = /** @type {Element} */ (event.target);
  return /** @type {HTMLElement | SVGElement | null} */ (target.closest(selector))?.dataset;
}

// A list that builds only the rows in sight, so that its length does not matter.
class Pane {
  /** @param {string} id */
  constructor(id) {
    this.box = byId(id);
    this.content = element("div", "");
    /** @type {Row[]} */
    this.rows = [];
    this.box.append(this.content);
    this.box.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.box);
    this.box.addEventListener("click", event => {
      const { line, block } = clickedData(event, ".row") ?? {};
      if ((line || block) && getSelection()?.isCollapsed) follow({ line, block }, this);
    });
  }

  /**
   * @param {Row[]} rows
   * @param {string} emptyNote
   */
  show(rows, emptyNote) {
    this.rows = rows.length ? rows : [{ text: emptyNote, kind: "note" }];
    this.content.style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.content.style.paddingTop = "0";
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(this.box.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    this.content.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.content.replaceChildren(...this.rows.slice(first, first + count).map(row => {
      const classes = ["row", row.kind, row.line && row.line === view.line && "linked"].filter(Boolean).join(" ");
      const made = element("div", classes, element("span", "margin", row.margin ?? ""), row.text, element("span", "aside", row.aside ?? ""));
      if (row.line) made.dataset.line = row.line;
      if (row.block) made.dataset.block = row.block;
      return made;
    }));
  }

  // The row that `scrollTo` puts a quarter of the way down.
  get current() {
    return Math.round((this.box.scrollTop + this.box.clientHeight / 4) / ROW_HEIGHT);
  }

  /** @param {number} index */
  scrollTo(index) {
    if (index >= 0) this.box.scrollTop = index * ROW_HEIGHT - this.box.clientHeight / 4;
    this.draw();
  }

  /** @param {(row: Row) => boolean} matches */
  reveal(matches) {
    this.scrollTo(this.rows.findIndex(matches));
  }
}

const panes = Object.fromEntries(["source", "ir", "remarks", "assembly"].map(id => [id, new Pane(id)]));

/**
 * A step's lines as [mark, text], with those that it removed among them.
 * @param {Step[]} steps
 * @param {number} wanted
 */
function markedLines(steps, wanted) {
  /** @type {string[]} */
  let lines = [];
  /** @type {[mark: string, text: string][]} */
  let marked = [];
  for (const { edits } of steps.slice(0, wanted + 1)) {
    let next = 0;
    marked = [];
    for (const [at, gone, come] of edits.concat([[lines.length, 0, []]])) {
      while (next < at) marked.push([" ", lines[next++]]);
      while (next < at + gone) marked.push(["-", lines[next++]]);
      for (const text of come) marked.push(["+", text]);
    }
    lines = marked.filter(([mark]) => mark !== "-").map(([, text]) => text);
  }
  return marked;
}

function irRows() {
  const { steps } = shownFunction();
  const showsMarks = inputById("marks").checked && view.step > 0 && steps[view.step].pass !== "renumber";
  /** @type {Row[]} */
  const rows = [];
  /** @type {Block | null} */
  let block = null;
  view.blocks = new Map();
  for (const [mark, whole] of markedLines(steps, view.step)) {
    if (mark === "-" && !showsMarks) continue;
    const split = whole.indexOf(";"), text = split < 0 ? whole : whole.slice(0, split);
    const header = /^block\d+/.exec(text)?.[0], changed = showsMarks && mark !== " ";
    if (header && mark !== "-") {
      block = { name: header, successors: new Set(), lines: new Set(), size: 0, cold: / cold:/.test(text) };
      view.blocks.set(header, block);
    }
    const line = / at=(\d+:\d+)/.exec(whole)?.[1];
    if (block && mark !== "-" && text.startsWith("    ")) {
      block.size += 1;
      block.lines.add(line);
      if (/^ +(jump|brif|br_table)\b/.test(text)) for (const [next] of text.matchAll(/block\d+/g)) block.successors.add(next);
    }
    if (block && changed) block.changed = true;
    const kind = changed ? (mark === "+" ? "added" : "removed") : header && "heading";
    rows.push({ margin: changed ? mark : " ", text, aside: whole.slice(text.length), kind, line, block: block?.name, changed });
  }
  return rows;
}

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
 * @param {string} remark
 * @returns {Row}
 */
function remarkRow(remark) {
  const [, path, number, text] = /^(.*?):(\d+):\d+: (?:remark: )?(.*)/.exec(remark) ?? [];
  const file = report.files.findIndex(known => known.path === path);
  return file < 0 ? { text: remark.trim() } : { margin: number.padStart(5), text, line: `${file}:${number}` };
}

function showGraph() {
  const { blocks } = view, isLarge = blocks.size > NEARBY_BLOCKS, isPartial = isLarge && !inputById("whole").checked;
  if (!view.block || !blocks.has(view.block)) view.block = blocks.keys().next().value;
  const shown = isPartial ? neighbourhood(blocks, /** @type {string} */ (view.block), NEARBY_BLOCKS) : blocks;
  byId("whole-label").hidden = !isLarge;
  byId("graph-note").textContent = isPartial ? `${shown.size} of ${blocks.size}, around ${view.block}` : `${blocks.size} blocks`;
  const box = byId("graph");
  box.replaceChildren(drawGraph(shown));
  for (const node of /** @type {NodeListOf<SVGElement>} */ (box.querySelectorAll(".node"))) {
    const block = /** @type {Block} */ (blocks.get(/** @type {string} */ (node.dataset.block)));
    node.classList.toggle("linked", view.line !== null && block.lines.has(view.line));
    node.classList.toggle("focus", node.dataset.block === view.block);
  }
  box.querySelector(".focus")?.scrollIntoView({ block: "center", inline: "center" });
}

/**
 * Marks a source line or a block everywhere, and brings it into sight in every pane but the one that was clicked.
 * @param {{line?: string, block?: string}} target
 * @param {Pane} [clicked]
 */
function follow({ line, block }, clicked) {
  view.line = line ?? null;
  view.block = block ?? [...view.blocks.values()].find(other => other.lines.has(line))?.name ?? view.block;
  for (const pane of Object.values(panes)) {
    if (pane === clicked) pane.draw();
    else pane.reveal(row => line ? row.line === line : row.block === block);
  }
  showGraph();
  remember();
}

function remember() {
  const state = { function: shownFunction().name, step: String(view.step), ...(view.line && { line: view.line }) };
  history.replaceState(null, "", `#${new URLSearchParams(state)}`);
}

/** @param {number} step */
function showStep(step) {
  const { steps } = shownFunction();
  selectById("steps").selectedIndex = view.step = Math.max(0, Math.min(step, steps.length - 1));
  byId("ir-title").textContent = view.step ? `CLIF after ${steps[view.step].pass}` : `CLIF (${steps[0].pass})`;
  panes.ir.show(irRows(), "The function was removed.");
  const anchor = panes.ir.rows.find(row => view.line && row.line === view.line) ?? panes.ir.rows.find(row => row.changed);
  panes.ir.scrollTo(anchor ? panes.ir.rows.indexOf(anchor) : 0);
  view.block = anchor?.block;
  showGraph();
  remember();
}

/** @param {ReportedFunction} chosen */
function showFunction(chosen, step = 0) {
  Object.assign(view, { function: chosen, line: null, block: null });
  selectById("functions").value = chosen.name;
  byId("steps").replaceChildren(...chosen.steps.map(({ pass, edits }, index) => {
    const [gone, come] = edits.reduce(([gone, come], edit) => [gone + edit[1], come + edit[2].length], [0, 0]);
    return new Option(index && pass !== "renumber" ? `${pass}  +${come} \u2212${gone}` : pass);
  }));
  /** @type {Row[]} */
  const assembly = (chosen.assembly ?? []).map(([text, at]) => ({ text, line: at?.join(":"), kind: /^\S/.test(text) && "heading" }));
  panes.source.show(sourceRows(), "The IR names no source line.");
  panes.remarks.show(chosen.remarks.map(remarkRow), "No pass made a remark.");
  panes.assembly.show(assembly, "No code was generated for this function.");
  for (const pane of Object.values(panes)) pane.scrollTo(0);
  showStep(step);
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

function start() {
  /** @param {string | null} name */
  const named = name => report.functions.find(other => other.name === name);
  Object.assign(byId("title"), { textContent: report.title.split(/[\\/]/).at(-1), title: report.title });
  document.title = `${report.title}: pass report`;
  if (!report.functions.length) return panes.ir.show([], "The module has no function to show.");
  byId("filter").addEventListener("input", listFunctions);
  byId("functions").addEventListener("change", () => showFunction(/** @type {ReportedFunction} */ (named(selectById("functions").value))));
  byId("steps").addEventListener("change", () => showStep(selectById("steps").selectedIndex));
  byId("marks").addEventListener("change", () => showStep(view.step));
  byId("whole").addEventListener("change", showGraph);
  byId("next-change").addEventListener("click", showNextChange);
  byId("graph").addEventListener("click", event => {
    const block = clickedData(event, ".node")?.block;
    if (block) follow({ block });
  });
  addEventListener("keydown", event => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move || event.altKey || event.target === byId("filter")) return;
    event.preventDefault();
    showStep(view.step + move);
  });
  const state = new URLSearchParams(location.hash.slice(1));
  listFunctions();
  showFunction(named(state.get("function")) ?? report.functions[0], Number(state.get("step")) || 0);
  if (state.has("line")) follow({ line: /** @type {string} */ (state.get("line")) });
}

start();
