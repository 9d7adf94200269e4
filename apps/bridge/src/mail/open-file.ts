import { noSuchAttachment } from "@agentmail/mailbox";
import { forbidden, nameKey } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import type { KnownMessage } from "../store/messages.ts";
import { loadMail } from "./fetch.ts";
import { locate } from "./locate.ts";
import { screenFile, screenMail } from "./screen.ts";

export async function openFile(bridge: Bridge, account: MailAccount, message: KnownMessage, name: string) {
  const { raw, mail } = await loadMail(bridge, account, await locate(bridge.db, account, message));
  const { withheld, warnings } = await screenMail(bridge, account, message, mail);
  if (withheld) throw forbidden(warnings.join(" "));
  const listed = mail.attachments.find((file) => nameKey(account.mask(file.name)) === nameKey(name));
  const file = listed && (await bridge.reader.attachment(raw, listed.name));
  if (!file) throw noSuchAttachment(name);
  return {
    file,
    mail,
    shown: await screenFile(bridge, account, message, file.name, await bridge.reader.text(file)),
  };
}
