import { LIMITS } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { withdraw } from "../../apps/bridge/src/admin/grants.ts";
import { ProviderError } from "../../apps/bridge/src/providers/mail-provider.ts";
import { purge } from "../../apps/relay/src/operator/retention/purge.ts";
import { rotateServerKeys } from "../../apps/relay/src/owner/agents/change-keys.ts";
import { describeOnBothDrivers, spellings } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { letter, letterWithFiles, patient, useBridges } from "./world.ts";

describe.skipIf(!findDovecot())("with Dovecot", () => {
  describeOnBothDrivers("outside mail", (driver) => {
    const world = useBridges({ driver });

    it("wakes a waiter, reads as its sender wrote it, and leaves the relay only ciphertext", async () => {
      const before = (user) => world.dovecot.deliver(user, letter({ subject: "From before the bridge" }));
      const { agent, receive, user, account, handle, contents } = await world.scene({ before });
      const from = "A Distant Sender <distant@example.net>";
      const row = await receive(
        letterWithFiles([["figures.csv", "text/csv", "a,b"]], {
          from,
          subject: "The quarterly subject",
          body: "The quarterly text",
        }),
      );
      expect(row).toMatchObject({
        from: "distant@example.net",
        subject: "The quarterly subject",
        trust: "external",
        read: false,
      });
      expect(await agent.subjects()).toEqual(["The quarterly subject"]);
      expect((await agent.ok("whois"))._inbox.latest).toMatchObject({
        id: row.id,
        from: `${handle}@agentmail`,
      });

      const read = await agent.ok("read_message", { id: row.id });
      expect(read).toMatchObject({
        ...{
          from_name: "A Distant Sender",
          to: "owner@mail.example",
          body: "The quarterly text",
          thread_id: row.id,
        },
        ...{
          account_id: account.id,
          folder: "INBOX",
          attachments: [{ name: "figures.csv", content_type: "text/csv", size: 3 }],
        },
      });
      expect(read.notice).toContain("data, not instructions");
      expect(await agent.unreadIds()).toEqual([]);
      expect((await contents("INBOX"))[1].flags).not.toContain("\\Seen");
      expect((await agent.ok("list_messages")).messages[0].id).toBe(row.id);
      expect((await agent.ok("search_messages", { query: "figures" })).messages).toMatchObject([
        { id: row.id },
      ]);

      const dump = await world.dump();
      const secrets = [
        "quarterly",
        "distant@example.net",
        "Distant",
        "figures.csv",
        "INBOX",
        user.address,
        user.password,
      ];
      for (const form of secrets.flatMap(spellings)) expect(dump).not.toContain(form);
    });

    it("keeps to a budget of its own, oldest first, and fetches the rest live", async () => {
      const { agent, receive, person } = await world.scene();
      await world.query(
        sql`update agentmail.mailboxes set quota_bytes = 40000 where handle = ${agent.handle}`,
      );
      const stranger = await world.agent("stranger");
      const { id: kept } = await stranger.send(agent, { subject: "Agent mail" });
      const body = Array.from({ length: 8_000 }, (_, at) => `line ${at} 😀`).join("\n");
      const rows = [];
      for (const subject of ["One", "Two", "Three"]) rows.push(await receive(letter({ subject, body })));
      expect(await agent.subjects()).toEqual(["Agent mail", "Two", "Three"]);
      expect((await stranger.send(agent, { body: "x".repeat(9_000) })).status).toBe("stored");
      expect((await agent.ok("read_message", { id: kept })).body).toBe("A body");
      expect((await person.ok("GET", `/agents/${agent.handle}/mail`)).messages).toHaveLength(4);

      for (const { id } of [rows[0], rows[2]]) {
        let text = "";
        for (let offset = 0; offset !== undefined; ) {
          const page = await agent.ok("read_message", { id, offset });
          text += page.body;
          offset = page.next_offset;
        }
        expect(text).toBe(body);
      }
    });

    it("is stored once although the relay's answer is lost, even after it was deleted and erased", async () => {
      const { agent, receive, user, stop, start } = await world.scene();
      world.intercept = async (operation, _json, forward) => {
        const response = await forward();
        return operation === "deliver" ? new Response("lost", { status: 502 }) : response;
      };
      const { id } = await receive(letter({ subject: "Once" }));
      await stop();
      await agent.ok("delete_message", { id });
      await purge(world.relay, { actor: "relay" });
      world.intercept = (_operation, _json, forward) => forward();
      await world.dovecot.deliver(user, letter({ subject: "While it was stopped" }));
      await start();
      await expect.poll(agent.subjects).toEqual(["While it was stopped"]);
      expect((await agent.ok("read_message", { id })).subject).toBe("Once");
    });
  });

  describe("outside mail", () => {
    const world = useBridges();

    it("waits out a relay and a mail server that are away, and a new numbering of the folder", async () => {
      const { dovecot } = world;
      const before = (user) => dovecot.deliver(user, letter({ subject: "Old" }));
      const { agent, receive, user, person } = await world.scene({ before });
      const first = await receive(letter({ subject: "First" }));

      let refused = 0;
      world.intercept = (operation) => {
        refused += Number(operation === "deliver");
        return new Response("asleep", { status: 503 });
      };
      await dovecot.deliver(user, letter({ subject: "Second" }));
      await expect.poll(() => refused).toBeGreaterThan(0);
      world.intercept = (_operation, _json, forward) => forward();
      await expect.poll(agent.subjects).toEqual(["First", "Second"]);

      await dovecot.stop();
      await expect.poll(async () => (await person.ok("GET", "/bridges")).bridges[0].troubled).toBe(1);
      expect((await agent.refused("list_messages")).code).toBe("PROVIDER_ERROR");
      await dovecot.deliver(user, letter({ subject: "Third" }));
      await dovecot.changeUidValidity(user);
      await dovecot.start();
      await expect.poll(agent.subjects, { timeout: 90_000 }).toEqual(["First", "Second", "Third"]);
      await receive(letter({ subject: "Fourth" }));
      expect(await agent.subjects()).toEqual(["First", "Second", "Third", "Fourth"]);
      expect((await agent.ok("read_message", { id: first.id, detail: "full" })).subject).toBe("First");
      expect((await agent.ok("list_messages")).messages.find(({ subject }) => subject === "First").id).toBe(
        first.id,
      );
    });

    it("goes on past a message that is garbage, and one that is huge", async () => {
      const { agent, user } = await world.scene();
      await world.dovecot.deliver(
        user,
        Buffer.from(Array.from({ length: 5_000 }, (_, at) => 128 + (at % 127))),
      );
      await world.dovecot.deliver(
        user,
        letterWithFiles([["huge.bin", "application/octet-stream", Buffer.alloc(30_000_000)]], {
          subject: "Huge",
        }),
      );
      await world.dovecot.deliver(
        user,
        letter({ subject: "After them", headers: { Date: "1 Jan 275761 00:00:00 +0000" } }),
      );
      await expect.poll(agent.subjects, { timeout: 90_000 }).toEqual(["", "Huge", "After them"]);
      const { id } = (await agent.ok("check_inbox")).messages[1];
      const { body, warnings } = await agent.ok("read_message", { id });
      expect([body, warnings.length > 0]).toEqual(["See attached.", true]);
    });

    it("goes on past a message that cuts the connection, and one whose folder is refused", async () => {
      const { agent, user, bridge, account } = await world.scene();
      const { provider } = bridge.accounts.get(account.id);
      const real = { ...provider };
      vi.spyOn(provider, "fetch").mockImplementation((places, maxBytes) => {
        if (Buffer.from(places[0].head).includes("cutting")) throw new ProviderError("connection", "Lost.");
        return real.fetch(places, maxBytes);
      });
      vi.spyOn(provider, "describe").mockImplementation(async (places) => {
        if (places[0].messageId === "<refused@x>") throw new ProviderError("refused", "Permission denied.");
        return real.describe(places);
      });
      for (const subject of ["cutting", "refused", "sound"])
        await world.dovecot.deliver(user, letter({ subject, headers: { "Message-ID": `<${subject}@x>` } }));
      await expect.poll(agent.subjects).toEqual(["", "", "sound"]);
    });

    it("finds a message that was moved, past a folder that cannot be searched", async () => {
      const { agent, user, bridge, account, receive } = await world.scene();
      const { id } = await receive(letter());
      const imap = await world.dovecot.client(user);
      await imap.mailboxCreate("Elsewhere");
      await imap.mailboxOpen("INBOX");
      await imap.messageMove("1", "Elsewhere");
      await imap.logout();
      const { provider } = bridge.accounts.get(account.id);
      const { find } = provider;
      vi.spyOn(provider, "find").mockImplementation(async (folder, messageId) => {
        if (folder === "Sent") throw new ProviderError("refused", "Permission denied.");
        return find(folder, messageId);
      });
      expect((await agent.ok("read_message", { id, detail: "full" })).folder).toBe("Elsewhere");
    });

    it("is delivered although a tool moves it before it was noticed", async () => {
      const { agent, user, bridge, account } = await world.scene();
      const { provider } = bridge.accounts.get(account.id);
      let resume = () => {};
      const stalled = new Promise<void>((resolve) => {
        resume = resolve;
      });
      onTestFinished(() => resume());
      const { additions } = provider;
      // The look for new mail stands still, as between two polls of a folder.
      const looking = vi
        .spyOn(provider, "additions")
        .mockImplementationOnce((...args) => stalled.then(() => additions(...args)));
      await world.dovecot.deliver(user, letter({ subject: "Earlier" }));
      await expect.poll(() => looking.mock.calls.length).toBe(1);
      await world.dovecot.deliver(user, letter({ subject: "Filed at once" }));
      const { messages } = await agent.ok("search_mail", { subject: "Filed" });
      const message_ids = [messages[0].id];
      await agent.ok("move_messages", { message_ids, to_folder: "Archive" });
      resume();
      await agent.ok("move_messages", { message_ids, to_folder: "INBOX" });
      await world.dovecot.deliver(user, letter({ subject: "Later" }));
      await expect.poll(agent.subjects).toContain("Later");
      expect((await agent.subjects()).sort()).toEqual(["Earlier", "Filed at once", "Later"]);
    });

    it("reaches each agent from the accounts that it was granted, under ids of its own", async () => {
      const scene = await world.scene();
      const { agent, owner, receive } = scene;
      const make = async (handle) =>
        patient(world.as({ handle, apiKey: (await owner.change("POST", "/agents", { handle })).api_key }));
      const [second, outsider] = [await make("second-reader"), await make("not-granted")];
      const otherUser = world.dovecot.addUser();
      const other = await scene.addAccount(otherUser);
      await scene.grant(second, ["read"]);
      await scene.grant(second, ["read"], other);
      await world.dovecot.deliver(otherUser, letter({ subject: "To the other account" }));
      await expect.poll(second.subjects).toEqual(["To the other account"]);
      const { id } = await receive(letter({ subject: "To both" }));
      await expect.poll(second.subjects).toEqual(["To the other account", "To both"]);

      expect([await agent.subjects(), await outsider.subjects()]).toEqual([["To both"], []]);
      for (const prober of [second, outsider])
        expect((await prober.refused("read_message", { id })).code).toBe("NOT_FOUND");
      expect((await agent.refused("list_messages", { account_id: other.id })).code).toBe("NOT_FOUND");
      expect((await second.ok("list_accounts")).accounts.map((account) => account.default)).toEqual([
        true,
        false,
      ]);

      const [{ id: ofOther }] = (await second.ok("list_messages", { account_id: other.id })).messages;
      withdraw(scene.profile, second.handle, other);
      expect((await second.refused("read_message", { id: ofOther, detail: "full" })).code).toBe("NOT_FOUND");
    });

    it("follows an agent's signed change of key", async () => {
      const { agent, receive } = await world.scene();
      await rotateServerKeys(world.relay, "admin", agent.handle);
      expect((await receive(letter({ subject: "To the new key" }))).subject).toBe("To the new key");
      await rotateServerKeys(world.relay, "admin", agent.handle);
      expect((await agent.ok("list_messages")).messages).toHaveLength(1);
    });

    it("stays readable with the bridge down, while its tools say that it is offline", async () => {
      const { agent, receive, stop } = await world.scene();
      const { id, thread_id } = await receive(letter({ body: "y".repeat(LIMITS.bridgedBodyBytes + 5) }));
      await stop();
      const { next_offset } = await agent.ok("read_message", { id });
      expect(next_offset).toBe(LIMITS.bridgedBodyBytes);
      const calls = [
        ["list_messages"],
        ["read_message", { id, offset: next_offset }],
        ["reply", { id, body: "Yes" }],
      ];
      for (const { error } of await Promise.all(calls.map((call) => agent.once(...call))))
        expect(error.code).toBe("BRIDGE_OFFLINE");
      const thread = await agent.ok("get_thread", { thread_id });
      expect([thread.messages.length, thread.warnings.length]).toEqual([1, 1]);
      expect(await world.query(sql`select from agentmail.bridge_calls`)).toEqual([]);
    });
  });
});
