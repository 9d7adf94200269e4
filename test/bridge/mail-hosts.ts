// Where a test's mail account lives: on real Dovecot with a real SMTP server, or on Graph's stand-in.
import { TIMING } from "../../apps/bridge/src/providers/graph/mail/timing.ts";
import { startDovecot } from "../support/dovecot.ts";
import { signedIn, startMicrosoft } from "../support/stand-ins/accounts.ts";
import { graphMailPart } from "../support/stand-ins/graph-mail.ts";

export async function imapHost(weak) {
  const dovecot = await startDovecot({ weak });
  async function asOwner(user, work) {
    const imap = await dovecot.client(user);
    return work(imap).finally(() => imap.logout());
  }
  return {
    dovecot,
    ...{ addUser: dovecot.addUser, deliver: dovecot.deliver, remove: dovecot.remove },
    settingsOf({ address, password, user }, smtp) {
      const at = (port) => ({ host: "127.0.0.1", port, security: "none", user });
      const settings = {
        address,
        password,
        imap: at(dovecot.port),
        smtp: at(smtp.port),
        filesOwnSent: false,
      };
      return { provider: { kind: "imap", settings } };
    },
    sentBy: (_user, smtp) => smtp.received,
    renameFolder: (user, path, name) => asOwner(user, (imap) => imap.mailboxRename(path, name)),
    contents: (user, path) =>
      asOwner(user, async (imap) => {
        const { exists } = await imap.mailboxOpen(path.split("/"));
        const all =
          exists > 0 ? await imap.fetchAll("1:*", { source: true, flags: true, envelope: true }) : [];
        return all
          .filter(({ flags }) => !flags.has("\\Deleted"))
          .map(({ source, flags, envelope }) => ({
            subject: envelope.subject,
            raw: source.toString(),
            flags: [...flags],
          }));
      }),
  };
}

export async function graphHost() {
  // Or each new message would take a quarter of a minute.
  TIMING.poll = 100;
  const microsoft = await startMicrosoft(graphMailPart);
  const { mail } = microsoft;
  let users = 0;
  return {
    microsoft,
    addUser: () => ({ address: `user${++users}@mail.example` }),
    deliver: async ({ address }, raw, folder, more) => mail.deliver(address, raw, folder, more),
    remove: microsoft.stop,
    settingsOf: ({ address }) => signedIn(address, { mail: microsoft }),
    sentBy: ({ address }) => mail.sent.filter(({ from }) => from === address),
    renameFolder: async ({ address }, path, name) => Object.assign(mail.addFolder(address, path), { name }),
    contents: async ({ address }, path) =>
      mail.messages(address, path).map(({ subject, raw, isRead, isDraft, answered }) => ({
        subject,
        raw: raw.toString(),
        flags: [isRead && "\\Seen", isDraft && "\\Draft", answered && "\\Answered"].filter(Boolean),
      })),
  };
}
