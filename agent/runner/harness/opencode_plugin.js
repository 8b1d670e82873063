// Delta's hooks for opencode, which has plugins instead. It also records each reply's tokens, because over ACP opencode
// reports only the last one's. The runner defines `deltad`, `hookArguments` and `usageFile` above this.
import { execFile } from "node:child_process"
import { appendFileSync } from "node:fs"

export const Delta = async ({ directory }) => {
  const subagents = new Set()

  // Asks the hook as Claude Code would. One that fails says nothing.
  const hook = (event, call, args) =>
    new Promise((resolve) => {
      const child = execFile(deltad, hookArguments, { timeout: 5000 }, (_, output) => {
        try {
          resolve(JSON.parse(output).hookSpecificOutput ?? {})
        } catch {
          resolve({})
        }
      })
      child.stdin.on("error", () => {})
      child.stdin.end(
        JSON.stringify({
          hook_event_name: event,
          session_id: call.sessionID,
          agent_id: subagents.has(call.sessionID) ? call.sessionID : undefined,
          cwd: directory,
          tool_name: { write: "Write", edit: "Edit" }[call.tool] ?? call.tool,
          tool_input: { file_path: args?.filePath, command: args?.patchText },
        }),
      )
    })

  return {
    event: async ({ event }) => {
      const { info, part } = event.properties ?? {}
      if (event.type === "session.created" && info.parentID) subagents.add(info.id)
      if (part?.type === "step-finish") appendFileSync(usageFile, JSON.stringify({ id: part.id, tokens: part.tokens, cost: part.cost }) + "\n")
    },
    "tool.execute.before": async (call, { args }) => {
      if (!["write", "edit", "apply_patch"].includes(call.tool)) return
      const reply = await hook("PreToolUse", call, args)
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },
    "tool.execute.after": async (call, result) => {
      const { additionalContext: text } = await hook("PostToolUse", call, call.args)
      if (!text) return
      if (Array.isArray(result.content)) result.content.push({ type: "text", text })
      else result.output += "\n\n" + text
    },
  }
}
