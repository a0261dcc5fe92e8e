// /permissions.

import { describeRule } from "./format.js";

/** @import { Run } from "./verbs.js" */

/** Lists the rules in force, anew after each one that the user revokes. @type {Run} */
export async function showPermissions(_, thread) {
  const { session, workspace } = thread;
  for (;;) {
    /** @type {Record<string, Rule[] | null>} */
    const lists = await session.call("permissions/list", { workspace });
    const rules = ["allow", "ask", "deny"].flatMap((list) => (lists[list] ?? []).map((rule) => ({ list, rule })));
    const lines = rules.map(({ list, rule }) => `${list} ${describeRule(rule)}`);
    const answer = await thread.ask({
      title: "Rules in force in this project",
      remark: rules.length > 0 ? undefined : "None. Answer an approval with “Always” to save one.",
      lines,
      lineAction: "Revoke",
      answers: { esc: "Close" },
    });
    if (typeof answer !== "number") return;
    const { list, rule } = rules[answer];
    const revoked = session.call("permissions/remove", { workspace, list, rules: [rule] });
    await revoked.then(() => thread.transcript.note(`Revoked: ${lines[answer]}`), thread.report);
  }
}
