// The page's own slash commands. The server runs every other one.

import { set } from "./dom.js";
import { showPermissions } from "./permissions.js";
import { signOut } from "./server.js";
import { reviewTrust } from "./trust.js";
import { redo, showDiff, undo } from "./undo.js";

/** @import { App } from "./app.js" */
/** @import { Thread } from "./thread.js" */

/** @typedef {(app: App, thread: Thread, remainder: string) => Promise<void>} Run */
/** @typedef {Verb & {run: (app: App, thread: Thread, remainder: string) => unknown}} OwnVerb */

const KEYS = `Enter sends, and during a turn steers it. Alt+Enter queues for the next turn.
Shift+Enter adds a line. ↑ recalls the last message. Esc stops the turn.
Ctrl+K or ⌘K searches threads.
/ lists the commands, @ names a file, and ! runs a shell command that the model does not see.
Paste or drop an image to attach it.`;

/** @type {OwnVerb[]} */
export const OWN_VERBS = [
  { verb: "help", description: "Show the keys", run: (_, thread) => thread.transcript.note(KEYS) },
  { verb: "new", aliases: ["clear"], description: "Start a new thread", run: (app) => app.newThread() },
  { verb: "resume", description: "Go back to an earlier thread", run: (app) => app.openDrawer("threads") },
  { verb: "usage", aliases: ["cost", "context"], description: "Show tokens, cache hits and cost by turn", run: (app) => app.openDrawer("details") },
  { verb: "trust", description: "Review this workspace's config", run: (_, thread) => reviewTrust(thread, true) },
  { verb: "permissions", description: "List this project's saved rules, or revoke one", run: showPermissions },
  { verb: "dryrun", aliases: ["preview-request"], argument_hint: "[prompt]", description: "Describe the next request without sending it", run: dryRun },
  { verb: "signout", description: "Sign this browser out", run: signOut },
  { verb: "redo", description: "Take back the last undo", run: redo },
  { verb: "undo", aliases: ["rewind"], argument_hint: "[turns] [files|conversation]", description: "Take back the last turn and its changes to files", run: undo },
  { verb: "diff", argument_hint: "[turns]", description: "Show what this thread has changed", run: showDiff },
  { verb: "delete", description: "Delete this thread", run: remove },
  { verb: "effort", argument_hint: "<level>", description: "Choose how hard the model thinks", run: setEffort },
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

/** @param {Verb} verb */
export const namesOf = ({ verb, aliases = [] }) => [verb, ...aliases];

/** @type {Record<string, string | undefined>} */
const PREVIEW_FLAGS = { "--json": "json", "--full": "full", "--base-prompt": "base_prompt_only" };

/** @type {Run} */
async function dryRun(_, thread, remainder) {
  /** @type {Op} */
  const op = { kind: "preview_outbound_request" };
  const [, flags = "", prompt] = /^((?:--\S*\s*)*)(.*)$/s.exec(remainder) ?? [];
  for (const flag of flags.split(/\s+/).filter(Boolean)) {
    const field = PREVIEW_FLAGS[flag];
    if (!field) throw new Error(`/dryrun has no ${flag}. It takes --json, --full and --base-prompt.`);
    op[field] = true;
  }
  await thread.tellMode();
  await thread.submit({ ...op, hypothetical_prompt: prompt || null });
}

const EFFORTS = ["default", "none", "minimal", "low", "medium", "high", "xhigh", "max"];

/** @type {Run} */
async function setEffort(_, thread, level) {
  if (!EFFORTS.includes(level)) throw new Error(`/effort takes one of ${EFFORTS.join(", ")}.`);
  await (level === "default" ? thread.call("kv/clear", { key: "effort" }) : thread.call("kv/set", { key: "effort", value: level }));
  thread.transcript.note(`Reasoning effort: ${level}.`);
}

/** @type {Run} */
async function remove(app, thread) {
  const remark = "Its files stay as they are. This cannot be undone.";
  if ((await thread.ask({ title: "Delete this thread?", remark, lines: [], answers: { esc: "Keep it", y: "Delete" } })) !== "y") return;
  await thread.call("thread/delete");
  await app.newThread();
}

/** @type {Run} */
async function download(_, thread, format) {
  const { content } = await thread.call("thread/export", { format: format || "markdown" });
  const href = URL.createObjectURL(new Blob([content], { type: "text/plain" }));
  set(document.createElement("a"), { href, download: `${thread.id}.${format === "jsonl" ? "jsonl" : "md"}` }).click();
  URL.revokeObjectURL(href);
}
