"use strict";

// Draws a control-flow graph in layers.
/* exported neighbourhood, drawGraph */

/**
 * @typedef {object} Block
 * @property {string} name
 * @property {string} text
 * @property {Set<string>} successors
 * @property {Set<string | undefined>} lines
 * @property {number} size
 * @property {boolean} cold
 * @property {boolean} [changed]
 */
/** @typedef {Map<string, Block>} Blocks */
/** @typedef {{rank: number, layer: number, above: Place[], wish: number, x: number, y: number}} Place */

const NODE = { width: 84, height: 22, across: 100, down: 50, margin: 30 };

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * At most `limit` blocks, the nearest to `focus` in either direction, in their own order.
 * @param {Blocks} blocks
 * @param {string} focus
 * @param {number} limit
 */
function neighbourhood(blocks, focus, limit) {
  const neighbours = new Map([...blocks.values()].map(block => [block.name, [...block.successors]]));
  for (const block of blocks.values()) for (const next of block.successors) neighbours.get(next)?.push(block.name);
  const near = new Set([focus]);
  for (const name of near) {
    // A dispatch block's hundreds of neighbours would crowd out everything else.
    for (const other of neighbours.get(name)?.slice(0, limit / 6) ?? []) if (near.size < limit) near.add(other);
  }
  return new Map([...blocks].filter(([name]) => near.has(name)));
}

/** @param {Blocks} blocks */
function reversePostorder(blocks) {
  /** @type {Set<string>} */
  const seen = new Set();
  const order = [];
  for (const root of blocks.keys()) {
    /** @type {[string, string[]][]} */
    const path = seen.has(root) ? [] : [[root, [.../** @type {Block} */ (blocks.get(root)).successors]]];
    seen.add(root);
    while (path.length) {
      const next = path[path.length - 1][1].pop();
      if (next === undefined) order.push(/** @type {[string, string[]]} */ (path.pop())[0]);
      else if (blocks.has(next) && !seen.has(next)) {
        seen.add(next);
        path.push([next, [.../** @type {Block} */ (blocks.get(next)).successors]]);
      }
    }
  }
  return order.reverse();
}

/**
 * Each block goes below all that lead forward to it, and as near to under them as its layer has room for.
 * @param {Blocks} blocks
 */
function layOut(blocks) {
  /** @type {Map<string, Place>} */
  const places = new Map(reversePostorder(blocks).map((name, rank) => [name, { rank, layer: 0, above: [], wish: 0, x: 0, y: 0 }]));
  /** @type {Place[][]} */
  const layers = [];
  for (const [name, place] of places) {
    (layers[place.layer] ??= []).push(place);
    for (const next of /** @type {Block} */ (blocks.get(name)).successors) {
      const below = places.get(next);
      if (below && below.rank > place.rank) {
        below.layer = Math.max(below.layer, place.layer + 1);
        below.above.push(place);
      }
    }
  }
  for (const layer of layers) {
    for (const place of layer) place.wish = place.above.reduce((sum, other) => sum + other.x / place.above.length, 0);
    layer.sort((a, b) => a.wish - b.wish);
    let free = -Infinity;
    for (const place of layer) free = (place.x = Math.max(free, place.wish)) + NODE.across;
    const drift = layer.reduce((sum, place) => sum + (place.x - place.wish) / layer.length, 0);
    for (const place of layer) [place.x, place.y] = [place.x - drift, NODE.margin + place.layer * NODE.down];
  }
  return places;
}

/**
 * @param {Place} from
 * @param {Place} to
 */
function edgePath(from, to) {
  const [side, half] = [NODE.width / 2, NODE.height / 2];
  const distance = Math.abs(to.layer - from.layer), bulge = 16 + Math.min(44, 8 * distance);
  if (to.rank <= from.rank) {
    // Round the outside, which is the left for an edge that starts to the left of where it ends.
    const way = from.x < to.x - 1 ? -1 : 1;
    const [start, end, out] = [from.x + way * side, to.x + way * side, from.x + way * (side + bulge)];
    return `M${start} ${from.y + 5}C${out} ${from.y + 12} ${out} ${to.y - 12} ${end} ${to.y - 5}`;
  }
  // An edge that skips layers swings out, so as not to run through the blocks between.
  const swing = distance > 1 && Math.abs(to.x - from.x) < NODE.width ? side + bulge : 0;
  const [start, end] = [from.y + half, to.y - half];
  return `M${from.x} ${start}C${from.x - swing} ${start + 18} ${to.x - swing} ${end - 18} ${to.x} ${end}`;
}

/**
 * A short arrow for the edges between a block and those that are not drawn. A click on it goes to the first of them.
 * @param {Place} place
 * @param {string[]} others
 * @param {boolean} isOutward
 */
function drawStub(place, others, isOutward) {
  const way = isOutward ? 1 : -1, [x, y] = [place.x + way * (NODE.width / 2 - 10), place.y + way * NODE.height / 2];
  const ends = [`${x} ${y}`, `${x + way * 8} ${y + way * 12}`];
  return svgElement("g", { class: isOutward ? "stub outward" : "stub inward", "data-block": others[0] },
    svgElement("path", { class: "edge", d: `M${(isOutward ? ends : ends.reverse()).join("L")}` }),
    svgElement("text", { x: x + way * 17, y: y + way * 12 }, `+${others.length}`),
    svgElement("title", {}, `${isOutward ? "to" : "from"} ${others.join(", ")}`));
}

/**
 * @param {Blocks} blocks Those to draw.
 * @param {Blocks} whole
 */
function drawGraph(blocks, whole) {
  const places = layOut(blocks), edges = svgElement("g", {}), nodes = svgElement("g", {});
  const hidden = [...whole.values()].filter(block => !blocks.has(block.name));
  let [left, right, bottom] = [0, 0, 0];
  for (const [name, place] of places) {
    const block = /** @type {Block} */ (blocks.get(name));
    [left, right, bottom] = [Math.min(left, place.x), Math.max(right, place.x), Math.max(bottom, place.y)];
    for (const to of [...block.successors].flatMap(next => places.get(next) ?? [])) {
      edges.append(svgElement("path", { class: to.rank <= place.rank ? "edge back" : "edge", d: edgePath(place, to) }));
    }
    const leaving = [...block.successors].filter(next => !blocks.has(next));
    const entering = hidden.filter(other => other.successors.has(name)).map(other => other.name);
    if (leaving.length) edges.append(drawStub(place, leaving, true));
    if (entering.length) edges.append(drawStub(place, entering, false));
    const classes = ["node", block.cold && "cold", block.changed && "added"].filter(Boolean).join(" ");
    const box = { x: -NODE.width / 2, y: -NODE.height / 2, width: NODE.width, height: NODE.height, rx: 4 };
    nodes.append(svgElement("g", { class: classes, "data-block": name, transform: `translate(${place.x} ${place.y})` },
      svgElement("rect", box), svgElement("text", {}, name), svgElement("title", {}, `${block.size} instructions`)));
  }
  const arrow = svgElement("marker", { id: "arrow", markerWidth: 7, markerHeight: 6, refX: 7, refY: 3, orient: "auto" },
    svgElement("path", { d: "M0 0L7 3L0 6z" }));
  const [width, height] = [right - left + 2 * NODE.across, bottom + NODE.margin];
  return svgElement("svg", { width, height, viewBox: `${left - NODE.across} 0 ${width} ${height}` }, arrow, edges, nodes);
}
