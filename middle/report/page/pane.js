
// A list that builds only the rows in sight, so that its length does not matter.
/* exported Pane, element, clickedData, withMatches */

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

const ROW_HEIGHT = 17, CHUNK_ROWS = 40;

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

/**
 * The pieces of a text, with each occurrence of `sought` marked.
 * @param {string} text
 * @param {string} sought
 * @returns {(Node | string)[]}
 */
function withMatches(text, sought) {
  if (!sought) return [text];
  return text.split(sought).flatMap((piece, index) => index ? [element("mark", "", sought), piece] : [piece]);
}

// Rows are built and dropped in chunks. One that holds selected text stays, so the selection outlasts scrolling.
class Pane {
  /**
   * @param {HTMLElement} box
   * @param {(target: {line?: string, block?: string}, pane: Pane) => void} onClick
   */
  constructor(box, onClick) {
    this.box = box;
    this.content = element("div", "");
    /** @type {Row[]} */
    this.rows = [];
    /** @type {string | null} */
    this.line = null;
    this.sought = "";
    this.found = -1;
    box.append(this.content);
    box.addEventListener("scroll", () => this.draw());
    document.addEventListener("selectionchange", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(box);
    box.addEventListener("click", event => {
      const { line, block } = clickedData(event, ".row") ?? {};
      if ((line || block) && getSelection()?.isCollapsed) onClick({ line, block }, this);
    });
  }

  /**
   * @param {Row[]} rows
   * @param {string} emptyNote
   */
  show(rows, emptyNote) {
    this.rows = rows.length ? rows : [{ text: emptyNote, kind: "note" }];
    this.found = -1;
    this.rebuild();
  }

  rebuild() {
    const chunks = document.createDocumentFragment();
    for (let first = 0; first < this.rows.length; first += CHUNK_ROWS) {
      const chunk = element("div", "");
      chunk.style.height = `${Math.min(CHUNK_ROWS, this.rows.length - first) * ROW_HEIGHT}px`;
      chunks.append(chunk);
    }
    this.content.replaceChildren(chunks);
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.box, chunkHeight = CHUNK_ROWS * ROW_HEIGHT, spare = chunkHeight / 2;
    const first = Math.floor((scrollTop - spare) / chunkHeight), last = (scrollTop + clientHeight + spare) / chunkHeight;
    const selection = getSelection();
    const selected = selection && !selection.isCollapsed ? selection.getRangeAt(0) : null;
    [...this.content.children].forEach((chunk, index) => {
      const isNeeded = (index >= first && index <= last) || selected?.intersectsNode(chunk);
      if (!isNeeded) {
        if (chunk.firstChild) chunk.replaceChildren();
      } else if (!chunk.firstChild) {
        chunk.append(...this.rows.slice(index * CHUNK_ROWS, (index + 1) * CHUNK_ROWS).map(row => this.build(row)));
      }
    });
  }

  /** @param {Row} row */
  build(row) {
    const classes = ["row", row.kind, row.line && row.line === this.line && "linked"].filter(Boolean).join(" ");
    const aside = element("span", "aside", ...withMatches(row.aside ?? "", this.sought));
    const made = element("div", classes, element("span", "margin", row.margin ?? ""), ...withMatches(row.text, this.sought), aside);
    if (row.line) made.dataset.line = row.line;
    if (row.block) made.dataset.block = row.block;
    return made;
  }

  /** @param {string | null} line */
  markLine(line) {
    this.line = line;
    for (const row of /** @type {NodeListOf<HTMLElement>} */ (this.content.querySelectorAll(".row"))) {
      row.classList.toggle("linked", row.dataset.line === line);
    }
  }

  /** @param {string} sought */
  search(sought) {
    [this.sought, this.found] = [sought, -1];
    this.rebuild();
  }

  // The numbers of the rows that hold what is sought.
  get matches() {
    const holds = (/** @type {Row} */ row) => row.text.includes(this.sought) || row.aside?.includes(this.sought);
    return this.sought ? this.rows.flatMap((row, index) => holds(row) ? [index] : []) : [];
  }

  showNextMatch() {
    const { matches } = this;
    this.found = matches.find(index => index > this.found) ?? matches[0] ?? -1;
    this.scrollTo(this.found);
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
