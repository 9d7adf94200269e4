// An owner in Chromium, the built relay and the built bridge, with real Dovecot and a real SMTP server.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connectToPostgres } from "@agentmail/db/postgres";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { repeating } from "../bridge/world.ts";
import {
  addPasskey,
  button,
  codeIn,
  dialog,
  dialogClosed,
  link,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { builtBridge, MAIL_TOOLSETS } from "../support/built-bridge.ts";
import { scratchFolder } from "../support/databases.ts";
import { startDovecot } from "../support/dovecot.ts";
import { startSmtpSink } from "../support/smtp-sink.ts";

export const SIGNATURE = "Sent from the front desk";

/** Call it inside a suite. */
export function useBridgeScenes() {
  const world = useDashboard({ driver: "postgres" });
  beforeAll(async () => {
    world.dovecot = await startDovecot();
    world.connection = connectToPostgres(world.env.DATABASE_URL);
  });
  afterAll(async () => {
    await world.connection.close();
    await world.dovecot.remove();
  });

  /** An account with a passkey and an agent, both called `name`, and a mail account that no bridge has yet. */
  world.scene = async (name, options) => {
    const { api_key: apiKey } = await world.admin("agents", { handle: name, account: name });
    const page = await world.signedIn(name, options);
    const [user, smtp] = [world.dovecot.addUser(), await startSmtpSink()];
    const home = scratchFolder();
    const bridge = builtBridge(home);
    onTestFinished(async () => {
      await bridge.stop();
      await smtp.stop();
    });
    const scene = {
      ...{ apiKey, page, user, smtp, bridge },
      agent: repeating(world.withKey(apiKey)),
      codes: await addPasskey(page),

      /** Gives the line to run. */
      async askForCode() {
        await link(page, "Bridges").click();
        await submitDialog(page, "Add a bridge", { Name: "Home server" }, "Make a pairing code");
        return codeIn(page, "pairing command");
      },
      /** With that line's code and URL, and flags for the answers. Gives the fingerprint that the command prints. */
      async setUp(line, agents) {
        const [, code, url] = /--code (\S+) --url (\S+)$/.exec(line);
        const signature = join(home, "signature.txt");
        writeFileSync(signature, SIGNATURE);
        const { fingerprint } = await bridge.setUp({
          ...{ code, url },
          account: { ...user, imapPort: world.dovecot.port, smtpPort: smtp.port },
          flags: ["--name", "Front desk", "--signature-file", signature],
        });
        for (const agent of agents)
          await bridge.json(["grant", agent, "--toolsets", MAIL_TOOLSETS.join(",")]);
        return fingerprint;
      },
      async closeDialog() {
        await button(dialog(page), "I have the command").click();
        await dialogClosed(page);
      },
      /** Up to a running bridge. */
      async pair(agents = [name]) {
        await scene.setUp(await scene.askForCode(), agents);
        await scene.closeDialog();
        await bridge.start();
      },
      /** Gives its row in the agent's inbox. */
      async receive(raw) {
        const { cursor } = await scene.agent("wait_for_mail", { timeout_seconds: 0, after: "c1_0" });
        await world.dovecot.deliver(user, raw);
        const { messages } = await scene.agent("wait_for_mail", { after: cursor });
        expect(messages).toHaveLength(1);
        return messages[0];
      },
      /** As the owner's own mail program sees them. */
      async sourcesIn(folder) {
        const imap = await world.dovecot.client(user);
        const { exists } = await imap.mailboxOpen(folder);
        const all = exists > 0 ? await imap.fetchAll("1:*", { source: true }) : [];
        await imap.logout();
        return all.map(({ source }) => source.toString());
      },
    };
    return scene;
  };
  return world;
}
