// A file for Drive is read twice: to ask for approval, and again just before it leaves.
import { forbidden } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { readKnowledge } from "../knowledge/files.ts";
import { messageGone } from "../mail/locate.ts";
import { openFile } from "../mail/open-file.ts";
import { findKnown } from "../store/messages.ts";
import type { FileSource, Upload } from "../store/requests.ts";
import { requireUnchanged } from "./approved-files.ts";

export async function loadSource(bridge: Bridge, account: MailAccount, source: FileSource, asGiven?: string) {
  if ("registered" in source)
    return {
      file: await readKnowledge(
        bridge,
        account.id,
        source.registered,
        asGiven ?? account.mask(source.registered),
      ),
      origin: `Your registered file ${source.registered}`,
    };
  const message = findKnown(bridge.db, source.message);
  if (!message) throw messageGone();
  const { file, shown, mail } = await openFile(bridge, account, message, source.attachment);
  if (shown.withheld) throw forbidden(shown.warnings.join(" "));
  return {
    file,
    origin: `The attachment ${file.name} of mail from ${mail.from?.address ?? "nobody"}: ${mail.subject}`,
  };
}

export async function approvedFile(bridge: Bridge, account: MailAccount, { source, name, sha256 }: Upload) {
  const { file } = await loadSource(bridge, account, source);
  return { ...requireUnchanged(file, sha256), name };
}
