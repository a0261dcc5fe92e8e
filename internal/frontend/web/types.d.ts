// What the page reads off the wire. The Go types in protocol/ and in this folder are the source.

interface Envelope {
  seq: number;
  thread_id: string;
  turn_id: string | null;
  event: ThreadEvent;
}

type ThreadEvent =
  | { event: "error"; message: string; code?: string; op_id?: string }
  | { event: "turn_started"; turn_id: string; submission_id?: string }
  | { event: "turn_complete"; status: "completed" | "interrupted" | "failed"; error?: string }
  | { event: "user_message"; entry_id: string; content: string; provenance: string; images?: number; continuation?: number }
  | { event: "turn_steered" | "turn_steer_dropped"; op_id: string; input: string }
  | { event: "response_delta"; delta: string; channel: "text" | "reasoning" }
  | { event: "response_discarded"; from_seq: number }
  | { event: "turn_usage" }
  | { event: "tool_call_started"; tool_call_id: string; tool_name: string; input: unknown }
  | { event: "exec_command_output_delta"; tool_call_id: string; delta: string }
  | { event: "subagent_progress"; tool_call_id: string; subagent_id: string; activity?: string }
  | { event: "tool_call_complete"; tool_call_id: string; tool_name: string; result: ToolResult }
  | { event: "request_manifest_ready"; rendered: string }
  | ({ event: "approval_required" } & Approval)
  | { event: "approval_decided" | "approval_withdrawn"; id: string }
  | ({ event: "form_requested" } & ToolForm)
  | { event: "form_closed"; id: string }
  | { event: "mode_changed"; mode: string; approval_mode: string }
  | { event: "route_changed" }
  | { event: "goal_updated"; snapshot: Goal }
  | { event: "plan_updated"; plan: Plan }
  | ({ event: "leaf_moved"; op_id: string } & Rewind)
  | { event: "status" | "compaction_started" | "compaction_completed" | "compaction_failed" | "compaction_cancelled"; message: string };

interface Op {
  kind: string;
  [field: string]: unknown;
}

interface Message {
  content: string;
  images?: string[];
  allowed_tools?: string[] | null;
}

interface ToolResult {
  content?: string;
  success?: boolean;
  metadata?: { diff?: string; output_file?: string };
  error?: { kind: string; message?: string; seconds?: number };
}

interface Approval {
  id: string;
  tool_call_id: string;
  tool_name: string;
  description: string;
  input: unknown;
  reason?: string;
  diff?: string;
  approval_grouping_key: string;
  rules?: Rule[];
}

interface Rule {
  tool?: string;
  path?: string;
  command?: string;
  host?: string;
}

interface Goal {
  objective: string | null;
  status: "active" | "paused" | "complete" | "blocked" | "none";
  token_budget: number | null;
  tokens_used: number;
  evidence: string | null;
  blocker: string | null;
  pause_reason: string | null;
  check?: string;
}

interface Plan {
  steps: { step: string; status: "pending" | "in_progress" | "completed" }[];
  proposed?: boolean;
}

interface Usage {
  input_tokens: number;
  output_tokens: number;
  prompt_cache_hit_tokens: number;
  cost_usd: number;
  estimated?: boolean;
}

interface ThreadUsage {
  total: Usage;
  turns: (Usage & { title?: string; cache_misses?: { cause: string; detail: string }[] })[];
  context?: { tokens: number; window?: number };
}

interface ThreadInfo {
  thread_id: string;
  title: string;
  workspace: string;
  updated_at: number;
  busy: boolean;
}

interface Trust {
  trusted: boolean;
  hash: string;
  files: { path: string; state: string }[];
}

interface Rewind {
  redo?: boolean;
  turns: number;
  from_seq: number;
  message: string;
  conversation: boolean;
  files: { path: string; action: "restore" | "remove" | "recreate"; conflict?: boolean; patch?: string }[];
  uncovered: { path: string; reason: string }[];
  omitted?: number;
  unfinished?: boolean;
}

interface Verb {
  verb: string;
  description?: string;
  argument_hint?: string;
  aliases?: string[];
  hidden?: boolean;
}

interface Listing {
  commands: Verb[];
  notices: string[];
  needs_connection: boolean;
  keys: Record<string, string> | null;
}

interface Row {
  title: string;
  description?: string;
  annotation?: string;
  state?: "warning" | "error";
  health?: string;
  Matches: number[] | null;
  Opens: boolean;
}

interface Form {
  kind: "input" | "confirm" | "open-url" | "notice";
  name?: string;
  description?: string;
  message?: string;
  url?: string;
  secret?: boolean;
}

/** A running tool's question. */
interface ToolForm {
  id: string;
  form: Form;
}

interface Frame {
  Path: string[] | null;
  Description: string;
  Query: string;
  Epoch: number;
  Secret: boolean;
  Typing: boolean;
  Busy: boolean;
  Error: string;
  Rows: Row[] | null;
  First: number;
  Total: number;
  Selected: number;
  Alternates: { Label: string; Hotkey: string }[] | null;
  Hotkeys: string[] | null;
  Form: Form | null;
  OpenURL: string;
  Warnings: string[] | null;
}

interface Ending {
  done: true;
  message?: Message;
  next?: string;
  error?: string;
}

interface MarkdownNode {
  tag?: string;
  text?: string;
  class?: string;
  href?: string;
  start?: number;
  children?: MarkdownNode[];
}

// A question of the page's own. Its answer is a key.

interface Prompt {
  title: string;
  remark?: string;
  lines: string[];
  /** The label of a button beside each line. */
  lineAction?: string;
  /** Labels by key. The first is the one to suggest. */
  answers: Record<string, string>;
}

// What a transcript is made of. A block is replaced, never changed, so a view can tell what is new.

type Block = Content & { key: number };

type Content =
  | { kind: "message"; text: string; label: string }
  | { kind: "reply" | "thought"; text: string; seq: number }
  | { kind: "note" | "problem" | "preview"; text: string }
  | Call;

interface Call {
  kind: "call";
  id: string;
  tool: string;
  input: unknown;
  /** The latest of what the call has printed, kept while it runs and if it is cancelled. */
  output: string;
  subagent?: string;
  result?: ToolResult;
}
