
// Dragging a divider shares out the room of the two panes beside it.

const SMALLEST_PANE = 60;

/** @param {HTMLElement} divider */
function makeDraggable(divider) {
  const parent = /** @type {HTMLElement} */ (divider.parentElement);
  const sides = /** @type {HTMLElement[]} */ ([divider.previousElementSibling, divider.nextElementSibling]);
  const isVertical = getComputedStyle(parent).flexDirection === "column";
  const position = (/** @type {PointerEvent} */ event) => isVertical ? event.clientY : event.clientX;
  divider.addEventListener("pointerdown", start => {
    start.preventDefault();
    const [before, after] = sides.map(side => isVertical ? side.offsetHeight : side.offsetWidth);
    const shares = sides.reduce((sum, side) => sum + Number(getComputedStyle(side).flexGrow), 0);
    const drag = new AbortController();
    addEventListener("pointermove", event => {
      const wanted = before + position(event) - position(start);
      const size = Math.max(SMALLEST_PANE, Math.min(wanted, before + after - SMALLEST_PANE));
      const share = shares * size / (before + after);
      [sides[0].style.flexGrow, sides[1].style.flexGrow] = [String(share), String(shares - share)];
    }, { signal: drag.signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => drag.abort(), { signal: drag.signal });
  });
}

/** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".divider")).forEach(makeDraggable);
