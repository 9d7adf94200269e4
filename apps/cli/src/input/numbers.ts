import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";

export function parseCount(name: string, text: string, most = Number.MAX_SAFE_INTEGER): number {
  const count = /^\d+$/.test(text.trim()) ? Number(text) : 0;
  if (count >= 1 && count <= most) return count;
  const range = most === Number.MAX_SAFE_INTEGER ? "of 1 or more" : `from 1 to ${most}`;
  throw refuse(`${name} must be a whole number ${range}, but it is ${quote(text)}.`);
}

export const parseLimit = (text = "50") => parseCount("--limit", text, 10_000);

export function parseSeconds(flag: string, text: string | undefined, most: number): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
  throw refuse(`${flag} takes whole seconds from 0 to ${most}, not ${quote(text)}.`);
}
