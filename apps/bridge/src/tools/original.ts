// The message that a call answers, forwards or sends as a draft.
import { forbidden } from "@agentmail/protocol";
import type { MailAccount } from "../core/mail-account.ts";
import { loadMail } from "../mail/fetch.ts";
import { locate } from "../mail/locate.ts";
import { screenMail } from "../mail/screen.ts";
import type { KnownMessage } from "../store/messages.ts";
import type { Call } from "./call.ts";

/** One that is withheld is refused: nobody has read it. */
export async function originalOf({ bridge }: Call, account: MailAccount, message: KnownMessage) {
  const listed = await locate(bridge.db, account, message);
  const { mail } = await loadMail(bridge, account, listed);
  const shown = await screenMail(bridge, account, message, mail);
  if (shown.withheld) throw forbidden(shown.warnings.join(" "));
  const { folder } = listed;
  const role = (await account.provider.folders()).find(({ path }) => path === folder)?.role ?? null;
  return { message, mail, shown, folder, role };
}

export type Original = Awaited<ReturnType<typeof originalOf>>;
