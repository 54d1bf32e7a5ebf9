
// A function's remarks, in one folding group for each pass.
/* global element, withMatches */
/* exported parseRemarks, drawRemarks */

/**
 * @typedef {object} Remark
 * @property {string} pass
 * @property {string} text
 * @property {boolean} isMissed
 * @property {string | undefined} line "file:line" in the C source.
 * @property {number} count How often it was made.
 */

// With more than this many in all, the groups start folded.
const UNFOLDED_REMARKS = 30;

/**
 * @param {string[]} printed Each as `remark_line` writes it.
 * @param {string[]} paths
 * @returns {Remark[]}
 */
function parseRemarks(printed, paths) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const remark of printed) counts.set(remark, (counts.get(remark) ?? 0) + 1);
  return [...counts].map(([remark, count]) => {
    const [, place, text, option, pass] = /^(.*?): (?:remark|warning): (.*) \[(-Rpass[\w-]*=)?([^[]*)\]\n$/s.exec(remark) ?? [];
    const [, path, number] = /^(.*):(\d+):\d+$/s.exec(place) ?? [];
    const file = paths.indexOf(path);
    return { pass, text, isMissed: option === "-Rpass-missed=", line: file < 0 ? undefined : `${file}:${number}`, count };
  });
}

/**
 * @param {Remark[]} remarks
 * @param {string | null} line
 * @param {string} sought
 */
function drawRemarks(remarks, line, sought) {
  /** @param {Remark} remark */
  const drawRemark = remark => {
    const classes = ["remark", remark.isMissed && "missed", remark.line === line && "linked"].filter(Boolean).join(" ");
    const repeats = element("span", "aside", remark.count > 1 ? ` \u00d7${remark.count}` : "");
    const text = element("span", "", ...withMatches(remark.text, sought), repeats);
    const made = element("div", classes, element("span", "margin", remark.line?.split(":")[1] ?? ""), text);
    if (remark.line) made.dataset.line = remark.line;
    return made;
  };
  return [...new Set(remarks.map(remark => remark.pass))].map(pass => {
    const own = remarks.filter(remark => remark.pass === pass);
    const summary = element("summary", "", `${pass} (${own.length})`);
    const group = /** @type {HTMLDetailsElement} */ (element("details", "", summary));
    // A large function has thousands, so a group is filled when it first opens.
    const fill = () => group.children.length === 1 && group.append(...own.map(drawRemark));
    summary.addEventListener("click", fill);
    group.open = remarks.length <= UNFOLDED_REMARKS;
    if (group.open) fill();
    return group;
  });
}
