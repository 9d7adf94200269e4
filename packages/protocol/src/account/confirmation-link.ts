export const CONFIRM_PATH = "/confirm";

/** The link's query. `account` is a name or an id, and without it the relay's owner is meant. */
export type Confirmation = { hash: string; until: string; account?: string } & (
  | { kind: "agent"; handle: string; hint: string }
  | { kind: "bridge"; name: string }
);

/** Shown in the terminal and on the page, so that the owner confirms no link that somebody else made. */
export const checkCodeOf = (hash: string) => `${hash.slice(0, 4)}-${hash.slice(4, 8)}`.toUpperCase();

export const ONLY_OWNER_ADDS_AGENTS =
  "That account is supervised, so a new agent takes its owner's passkey. Make it in the dashboard or with agentmail connect, or name another account.";
