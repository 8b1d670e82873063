// Records each reply's usage, because over ACP opencode reports only the last one's. The runner defines `usageFile`.
import { appendFileSync } from "node:fs"

export const DeltaUsage = async () => ({
  event: async ({ event }) => {
    const part = event.properties?.part
    if (part?.type !== "step-finish") return
    appendFileSync(usageFile, JSON.stringify({ id: part.id, tokens: part.tokens, cost: part.cost }) + "\n")
  },
})
