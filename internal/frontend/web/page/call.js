// A tool call in the transcript: one line, which opens to show what it gave.

import { diffStat, drawDiff, parseDiff } from "./diff.js";
import { fill, h, set, threadLink } from "./dom.js";
import { count, fields, plain, reveal } from "./format.js";

const LIVE_LINES = 6;
const DIFF_LINES = 24;
const MARKS = { running: "●", done: "✓", failed: "✕", cancelled: "■" };

/**
 * Draws a call, open if there is something that the user would want to see.
 * @param {Call} call
 */
export function drawCall(call) {
  const { result } = call;
  const state = stateOf(result);
  const byUser = call.id.startsWith("user_shell_") && fields(call.input).source === "user";
  const diff = result?.metadata?.diff ? parseDiff(result.metadata.diff) : null;
  const output = result ? [plain(call.output), plain(textOf(result))].filter(Boolean).join("\n") : plain(call.output).split("\n").slice(-LIVE_LINES).join("\n");
  const summary = h(
    "summary",
    set(h("span.mark", MARKS[state]), { role: "img", ariaLabel: state }),
    h("strong", byUser ? "!" : reveal(call.tool)),
    h("span.subject", reveal(subjectOf(call.input).slice(0, 400))),
    h("span.facts", diff ? diffStat(diff) : state === "done" && output.includes("\n") && count(output.split("\n").length, "line")),
  );
  const element = fill(set(document.createElement("details"), { className: `call ${state}` }), summary);
  // Most calls are never opened, so their bodies are built on demand.
  const reveals = (/** @type {boolean} */ asked) =>
    fill(
      element,
      summary,
      asked && !diff && h("pre.faint", reveal(JSON.stringify(call.input, null, 2))),
      diff ? drawDiff(diff, DIFF_LINES) : output !== "" && h("pre", output),
      call.subagent && h("p", threadLink(call.subagent, "Open the sub-agent's thread")),
    );
  element.open = Boolean(diff) || (output !== "" && (byUser || state === "failed" || call.output !== ""));
  if (element.open) reveals(false);
  summary.onclick = () => {
    if (!element.open) reveals(true);
    summary.focus();
  };
  return element;
}

/** @param {ToolResult} [result] */
function stateOf(result) {
  if (!result) return "running";
  if (result.error?.kind === "cancelled") return "cancelled";
  return result.success ? "done" : "failed";
}

/** @param {ToolResult} result */
function textOf({ content = "", error }) {
  if (error) return error.message ?? `timed out after ${error.seconds} s`;
  return content.replace(/\n?\[exit code 0\]\s*$/, ""); // the mark says it
}

/**
 * Names what a call acts on: a command, a path, a pattern.
 * @param {unknown} input
 */
function subjectOf(input) {
  const { command, pattern, path, url, description, status } = fields(input);
  const subject = command ?? (pattern && path ? `${pattern} in ${path}` : (pattern ?? path ?? url ?? description ?? status));
  return typeof subject === "string" ? subject : "";
}
