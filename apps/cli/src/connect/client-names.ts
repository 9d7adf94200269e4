/** Clients whose hook waits in the background, and starts a turn when mail comes. */
const WOKEN_WHEN_IDLE = ["claude-code", "codex", "openclaw"] as const;

/** Clients whose hook can only add a turn to one that is ending. */
export const TOLD_AT_TURN_END = ["cursor", "gemini", "vscode"] as const;

export const HOOK_NAMES = [...WOKEN_WHEN_IDLE, ...TOLD_AT_TURN_END] as const;
export const CLIENT_NAMES = [...HOOK_NAMES, "claude-desktop", "hermes", "windsurf"] as const;

export type HookName = (typeof HOOK_NAMES)[number];
export type ClientName = (typeof CLIENT_NAMES)[number];

export const isWokenWhenIdle = (name: ClientName) => WOKEN_WHEN_IDLE.some((each) => each === name);
