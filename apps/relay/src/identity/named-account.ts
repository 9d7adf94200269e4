// The account that an operator means by a name or an id. With neither, it is the relay owner's.
import {
  type Account,
  type Author,
  type Database,
  ensureAccount,
  findAccount,
  findAccountNamed,
  isOwnerName,
} from "@agentmail/db";
import { forbidden, quote } from "@agentmail/protocol";
import * as z from "zod";

function trustedId({ id, name, selfRegistered }: Account): string {
  if (!selfRegistered) return id;
  // Anyone could have taken the name first, and would be handed whatever is meant for its rightful holder.
  throw forbidden(
    `The account ${quote(name)} was registered by a visitor. If it is the one that you mean, name it by its id, ${id}.`,
  );
}

/** Its id, if it exists. Only the owner's is made, since a new relay has none yet. */
export async function existingAccount(tx: Database, by: Author, text?: string): Promise<string | undefined> {
  const name = text?.trim();
  if (name === undefined || isOwnerName(name)) return (await ensureAccount(tx, by, name)).id;
  const byId = z.guid().safeParse(name).success && (await findAccount(tx, name));
  if (byId) return byId.id;
  const byName = await findAccountNamed(tx, name);
  return byName && trustedId(byName);
}

/** Its id. It is made if missing. */
export async function namedAccount(tx: Database, by: Author, text?: string): Promise<string> {
  return (await existingAccount(tx, by, text)) ?? trustedId(await ensureAccount(tx, by, text?.trim()));
}
