// The little of a header block that a provider reads for itself. None of it is shown to anyone.
import { asBuffer } from "@agentmail/reader/bytes";

/** The first field of that name, unfolded. */
export function fieldOf(head: Uint8Array, name: string): string {
  const block = asBuffer(head).toString();
  const field = new RegExp(`(?:^|\\n)${name}[ \\t]*:([^\\n]*(?:\\n[ \\t][^\\n]*)*)`, "i").exec(block);
  return field?.[1]?.replace(/\s+/g, " ").trim() ?? "";
}

/** Without their angle brackets, which some programs leave out. */
export function idsIn(value: string): string[] {
  const bracketed = [...value.matchAll(/<([^<> ]{1,500})>/g)].map(([, id = ""]) => id);
  if (bracketed.length > 0) return bracketed;
  return value.split(/[ ,]/).filter((word) => word.includes("@") && word.length <= 500);
}

export function messageIdOf(head: Uint8Array): string | undefined {
  return idsIn(fieldOf(head, "Message-ID"))[0];
}

/** The message's own id and those of its ancestors, the most telling first: itself, the root, the parent. */
export function kinOf(head: Uint8Array): string[] {
  const [root, ...between] = idsIn(fieldOf(head, "References"));
  const [parent] = idsIn(fieldOf(head, "In-Reply-To"));
  return [messageIdOf(head), root, parent, ...between.slice(-20).reverse()].filter((id) => id !== undefined);
}

/** In which servers note the address that a message was delivered to. */
export const DELIVERY_FIELDS = ["delivered-to", "x-original-to", "envelope-to", "x-delivered-to"];
