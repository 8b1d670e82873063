// Written by deltad connect, which replaces it.
// It passes opencode's events to Delta's hook.
import { execFile } from "node:child_process"

const command = "COMMAND"
const writeTools = "WRITE_TOOLS".split("|")

// A hook that fails has nothing to say.
function runHook(event) {
  return new Promise((resolve) => {
    const hook = execFile("sh", ["-c", command], { timeout: 5000 }, (_, output) => {
      try {
        const reply = JSON.parse(output)
        resolve({ ...reply, ...reply.hookSpecificOutput })
      } catch {
        resolve({})
      }
    })
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify(event))
  })
}

export const Delta = async ({ client, directory }) => {
  const parents = new Map() // of subagents' sessions
  const tell = (name, session, fields) => {
    const subagent = parents.has(session) ? { session_id: parents.get(session), agent_id: session } : {}
    return runHook({ hook_event_name: name, session_id: session, cwd: directory, ...subagent, ...fields })
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const prompt = parts.map((part) => part.text ?? "").join("\n")
      const { additionalContext: text } = await tell("UserPromptSubmit", sessionID, { prompt })
      if (text) {
        const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}delta`
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!writeTools.includes(tool)) return
      const reply = await tell("PreToolUse", sessionID, { tool_name: tool, tool_input: args })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },

    "tool.execute.after": async ({ tool, sessionID }, result) => {
      if (!result) return
      const response = tool.startsWith("delta_") ? (result.content ?? result.output) : null
      const { additionalContext: text } = await tell("PostToolUse", sessionID, { tool_name: tool, tool_response: response })
      if (!text) return
      if (Array.isArray(result.content)) result.content.push({ type: "text", text })
      else result.output += `\n\n${text}`
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) parents.set(properties.info.id, properties.info.parentID)
      if (type === "session.compacted") await tell("PreCompact", properties.sessionID)
    },
  }
}
