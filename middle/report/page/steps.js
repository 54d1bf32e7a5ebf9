
// A function's CLIF after each pass, rebuilt from the edits that the page holds.
/* exported readStep */

/** @typedef {{pass: string, edits: [at: number, gone: number, come: string[]][]}} Step */
/** @typedef {[mark: string, text: string]} MarkedLine */

/**
 * A step's lines, with those that it removed among them.
 * @param {Step[]} steps
 * @param {number} wanted
 */
function markedLines(steps, wanted) {
  /** @type {string[]} */
  let lines = [];
  /** @type {MarkedLine[]} */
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

/** @param {string} text */
const blockHeader = text => /^block\d+/.exec(text)?.[0];

/**
 * The blocks that are there before the step, or after it.
 * @param {MarkedLine[]} marked
 * @param {"+" | "-"} absent
 */
function readBlocks(marked, absent) {
  /** @type {Blocks} */
  const blocks = new Map();
  /** @type {Block | null} */
  let block = null;
  for (const [mark, whole] of marked) {
    if (mark === absent) continue;
    const [code] = whole.split(";"), name = blockHeader(code);
    if (name) {
      block = { name, text: whole, successors: new Set(), lines: new Set(), size: 0, cold: / cold:/.test(code) };
      blocks.set(name, block);
    } else if (block && code.startsWith("    ") && code.trim()) {
      block.text += whole;
      block.size += 1;
      block.lines.add(sourceLine(whole));
      if (/^ +(jump|brif|br_table)\b/.test(code)) for (const [next] of code.matchAll(/block\d+/g)) block.successors.add(next);
    }
  }
  return blocks;
}

/** @param {string} text */
const sourceLine = text => / at=(\d+:\d+)/.exec(text)?.[1];

/**
 * @param {Step[]} steps
 * @param {number} step
 * @param {boolean} showsChanges
 */
function readStep(steps, step, showsChanges) {
  const marked = markedLines(steps, step), blocks = readBlocks(marked, "-");
  if (showsChanges) {
    // By their texts, since a diff may lay a removed block's lines at the door of its neighbour.
    const earlier = readBlocks(marked, "+");
    for (const block of blocks.values()) block.changed = block.text !== earlier.get(block.name)?.text;
  }
  /** @type {string | undefined} */
  let block;
  /** @type {Row[]} */
  const rows = marked.filter(([mark]) => mark !== "-" || showsChanges).map(([mark, whole]) => {
    const [text] = whole.split(";"), header = blockHeader(text), changed = showsChanges && mark !== " ";
    if (header && mark !== "-") block = header;
    const kind = changed ? (mark === "+" ? "added" : "removed") : header && "heading";
    return { margin: changed ? mark : " ", text, aside: whole.slice(text.length), kind, line: sourceLine(whole), block, changed };
  });
  return { rows, blocks };
}
