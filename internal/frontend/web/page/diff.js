import { button, h, set } from "./dom.js";
import { count, reveal } from "./format.js";

/** How many more lines each press of a diff's button shows. */
const LINES_AT_ONCE = 2000;

/** @typedef {{kind: "added" | "removed" | "same" | "gap", number: string, text: string}} Line */

/**
 * Reads a unified diff.
 * @param {string} diff
 */
export function parseDiff(diff) {
  /** @type {Line[]} */
  const lines = [];
  let [before, after, inHunk] = [0, 0, false];
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const text = line.slice(1).replace(/\r$/, "");
    if (hunk) {
      if (inHunk) lines.push({ kind: "gap", number: "⋯", text: "" });
      [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    } else if (!inHunk && /^(---|\+\+\+) /.test(line)) {
      continue;
    } else if (inHunk && line[0] === "+") {
      lines.push({ kind: "added", number: String(after++), text });
    } else if (inHunk && line[0] === "-") {
      lines.push({ kind: "removed", number: String(before++), text });
    } else if (inHunk && line[0] === " ") {
      lines.push({ kind: "same", number: String(after++), text });
      before++;
    } else {
      lines.push({ kind: "gap", number: "", text: line });
    }
  }
  return lines;
}

/** @param {Line[]} lines */
export function diffStat(lines) {
  const total = (/** @type {Line["kind"]} */ kind) => lines.filter((line) => line.kind === kind).length;
  return h("span", h("span.good", `+${total("added")}`), " ", h("span.bad", `−${total("removed")}`));
}

/**
 * Draws the first lines of a diff, and a button for the rest.
 * @param {Line[]} lines
 * @param {number} [shown]
 */
export function drawDiff(lines, shown = LINES_AT_ONCE) {
  const element = h("div.diff", ...lines.slice(0, shown).map(drawLine));
  if (lines.length > shown) {
    const more = () => element.replaceWith(drawDiff(lines, shown + LINES_AT_ONCE));
    element.append(button(`${count(lines.length - shown, "more line")}…`, more, { className: "quiet" }));
  }
  return element;
}

/** @param {Line} line */
function drawLine({ kind, number, text }) {
  const tag = { added: "ins", removed: "del", same: "span", gap: "span.faint" }[kind];
  return h(`div.${kind}`, set(h("span.number", number), { ariaHidden: "true" }), h(tag, reveal(text)));
}
