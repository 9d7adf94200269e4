import { toBase64 } from "@agentmail/crypto";
import { browse, type Mailbox, openFile, readWhole, runTool, searchFolder } from "@agentmail/mailbox";
import {
  attachmentQuery,
  browseQuery,
  isHumanHandle,
  LIMITS,
  MailError,
  MINUTE,
  mailSearch,
  OWNER_TOOLS,
} from "@agentmail/protocol";
import { Hono } from "hono";
import type { Caller } from "../../identity/authenticate.ts";
import type { OwnAgent } from "../../identity/context.ts";
import { absentKeychain } from "../../identity/custody/absent-keychain.ts";
import { hostedMailbox } from "../../mail/hosted-mailbox.ts";
import { serveWire } from "../../mail/post-office/serve-wire.ts";
import { readBody, readQuery } from "../../platform/http/arguments.ts";
import { readJson } from "../../platform/http/read-json.ts";
import type { Relay } from "../../platform/relay.ts";
import { receiveFile, serveFile } from "./files.ts";

/** The agent's mailbox in its owner's hands. Whatever they look at stays unread for the agent, unlike in their own. */
function ownersMailbox(relay: Relay, agent: Caller): Mailbox {
  const mailbox = hostedMailbox(relay, agent);
  if (isHumanHandle(agent.handle)) return mailbox;
  return {
    ...mailbox,
    postOffice: { ...mailbox.postOffice, mark: async () => null },
    // Even while the agent has unlocked its keys: a cookie alone must not read passphrase mail.
    keychain: agent.custody === "server" ? mailbox.keychain : absentKeychain(agent.custody),
  };
}

export function webmailRoutes(relay: Relay) {
  return (
    new Hono<OwnAgent>()
      .get("/mail", async (context) =>
        context.json(await browse(ownersMailbox(relay, context.var.agent), readQuery(context, browseQuery))),
      )
      // A POST, because proxies log addresses.
      .post("/mail/search", async (context) => {
        const { agent } = context.var;
        const search = await readBody(context, mailSearch);
        // Counted apart from the agent's own searches, which its owner's must not crowd out.
        const release = relay.searches.take(`owner of ${agent.handle}`, 5 * MINUTE);
        if (!release)
          throw new MailError("RATE_LIMITED", "Several searches of this mail are running. Try again.", 1);
        return context.json(await searchFolder(ownersMailbox(relay, agent), search).finally(release));
      })
      .put("/mail/file", (context) =>
        receiveFile(context, context.var.agent.accountId, ownersMailbox(relay, context.var.agent)),
      )
      .get("/mail/file", (context) =>
        serveFile(relay, context, context.var.agent.accountId, ownersMailbox(relay, context.var.agent)),
      )
      .get("/attachment", async (context) => {
        const { id, name } = readQuery(context, attachmentQuery);
        const file = await openFile(ownersMailbox(relay, context.var.agent), id, name);
        if (file.size > LIMITS.attachmentBytes)
          throw new MailError("MESSAGE_TOO_LARGE", "This file is too large for JSON. Get it from mail/file.");
        // Inside JSON, so that no sender's file is ever served as a page of this origin.
        return context.json({ base64: toBase64(await readWhole(file)) });
      })
      .post("/tools/:name", async (context) => {
        const name = OWNER_TOOLS.find((tool) => tool === context.req.param("name"));
        if (!name) throw new MailError("NOT_FOUND", `An owner may call only: ${OWNER_TOOLS.join(", ")}.`);
        const args = await readJson(context.req.raw);
        return context.json({ result: await runTool(ownersMailbox(relay, context.var.agent), name, args) });
      })
      .post("/post/:operation", async (context) => {
        const mailbox = ownersMailbox(relay, context.var.agent);
        const json = await readJson(context.req.raw);
        return context.json({
          result: await serveWire(relay, context.var.agent, mailbox, context.req.param("operation"), json),
        });
      })
  );
}
