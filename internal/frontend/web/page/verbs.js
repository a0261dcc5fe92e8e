// The page's own slash commands. Every other one comes from a pack or a Markdown file.

import { set } from "./dom.js";

/** @import { App } from "./app.js" */
/** @import { Thread } from "./thread.js" */

/** @typedef {Verb & {run: (app: App, thread: Thread, remainder: string) => unknown}} OwnVerb */

const KEYS = `Enter sends, and during a turn steers it. Alt+Enter queues for the next turn.
Shift+Enter adds a line. ↑ recalls the last message. Esc stops the turn.
Ctrl+K or ⌘K searches threads.
/ lists the commands, @ names a file, and ! runs a shell command that the model does not see.
Paste or drop an image to attach it.`;

/** @type {OwnVerb[]} */
export const OWN_VERBS = [
  { verb: "help", description: "Show the keys", run: (_, thread) => thread.transcript.note(KEYS) },
  { verb: "new", description: "Start a new thread", run: (app) => app.newThread() },
  { verb: "resume", description: "Go back to an earlier thread", run: (app) => app.openDrawer("threads") },
  { verb: "usage", description: "Show tokens, cache hits and cost by turn", run: (app) => app.openDrawer("details") },
  { verb: "trust", description: "Review this workspace's config", run: (_, thread) => thread.reviewTrust(true) },
  { verb: "redo", description: "Take back the last undo", run: (_, thread) => thread.submit({ kind: "redo" }) },
  { verb: "undo", argument_hint: "[turns]", description: "Take back the last turn and its changes to files", run: undo },
  { verb: "export", argument_hint: "[jsonl]", description: "Download this thread as Markdown or JSON lines", run: download },
  {
    verb: "compact",
    argument_hint: "[focus]",
    description: "Replace the history with a summary",
    run: (_, thread, focus) => thread.submit({ kind: "compact_context", focus }),
  },
  {
    verb: "fork",
    description: "Go on in a copy of this thread",
    run: async (app, thread) => app.go((await thread.call("thread/fork")).thread_id),
  },
  {
    verb: "rename",
    argument_hint: "<title>",
    description: "Give this thread a title",
    run: (_, thread, title) => thread.call("thread/rename", { title }).then(thread.refreshSummary),
  },
];

/** @type {OwnVerb["run"]} */
function undo(_, thread, turns) {
  if (!/^\d{0,6}$/.test(turns)) throw new Error("/undo takes a number of turns, as in /undo 2.");
  return thread.submit({ kind: "undo", turns: Number(turns || 1) });
}

/** @type {(app: App, thread: Thread, format: string) => Promise<void>} */
async function download(_, thread, format) {
  const { content } = await thread.call("thread/export", { format: format || "markdown" });
  const href = URL.createObjectURL(new Blob([content], { type: "text/plain" }));
  set(document.createElement("a"), { href, download: `${thread.id}.${format === "jsonl" ? "jsonl" : "md"}` }).click();
  URL.revokeObjectURL(href);
}
