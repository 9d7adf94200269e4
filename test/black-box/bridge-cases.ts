import { expect, it, onTestFinished } from "vitest";
import { letter, NOT_TAKEN } from "../bridge/world.ts";
import { builtBridge } from "../support/built-bridge.ts";
import { scratchFolder } from "../support/databases.ts";
import { findDovecot, startDovecot } from "../support/dovecot.ts";
import { enrol } from "../support/passkey-holder.ts";
import { scriptedBridge } from "../support/scripted-bridge.ts";
import { startSmtpSink } from "../support/smtp-sink.ts";

export function bridgeCases(box) {
  it("holds a bridge's own draft once, hands back the owner's edit, and keeps its notices", async () => {
    const person = await box.person("ruled");
    const owner = await enrol(person);
    const { code } = await owner.change("POST", "/bridges", { name: "A laptop" });
    const bridge = await scriptedBridge((path, init) => fetch(box.urls[0] + path, init), code);
    const [{ id }, again] = await Promise.all([bridge.hold(), bridge.hold()]);
    await owner.approve(id, "Edited");
    expect([again.id, (await bridge.follow(id)).state, (await bridge.claim(id)).text]).toEqual([
      id,
      "approved",
      "Edited",
    ]);
    await bridge.report(id, "executed");
    await bridge.tell("replied");
    expect((await person.ok("GET", "/attention")).unseen_notices).toBe(1);
  });

  it("ends the open waits of an account that the owner deletes", async () => {
    const [person, agent] = [await box.person("departed"), await box.agent("waiter", "departed")];
    const { code } = await (await enrol(person)).change("POST", "/bridges", { name: "A laptop" });
    const bridge = await scriptedBridge((path, init) => fetch(box.urls[0] + path, init), code);
    const waits = [
      agent.call("wait_for_mail", { timeout_seconds: 20 }).then(({ error }) => error),
      bridge.call("next", { seconds: 20 }).catch((error) => error),
    ];
    const [owner, { account }] = [await box.person(), await person.ok("GET", "/v1/sign-in")];
    await owner.ok("DELETE", `/relay/accounts/${account.id}`, { name: account.name });
    const shutOut = { code: expect.stringMatching(/UNAUTHORIZED|FORBIDDEN/) };
    expect(await Promise.all(waits)).toMatchObject([shutOut, shutOut]);
  });

  it.skipIf(!findDovecot())(
    "carries a bridge's mail, calls and approvals, and says when it is down",
    async () => {
      const [dovecot, smtp, bridge] = [
        await startDovecot(),
        await startSmtpSink(),
        builtBridge(scratchFolder()),
      ];
      onTestFinished(() => Promise.all([bridge.stop(), smtp.stop(), dovecot.remove()]));
      const [person, agent, user] = [
        await box.person("bridged"),
        await box.agent("reader", "bridged"),
        dovecot.addUser(),
      ];
      const owner = await enrol(person);
      const { code } = await owner.change("POST", "/bridges", { name: "A laptop" });
      const account = { ...user, imapPort: dovecot.port, smtpPort: smtp.port };
      await bridge.setUp({ url: box.urls[0], code, account, agent: agent.handle, toolsets: ["send"] });
      await bridge.start();
      async function live(tool, args) {
        let reply = {};
        await expect
          .poll(async () => {
            reply = await agent.call(tool, args);
            return reply.error?.message ?? "";
          })
          .not.toContain(NOT_TAKEN);
        return reply;
      }

      await dovecot.deliver(user, letter({ subject: "From outside" }));
      const [{ id, subject }] = (await agent.call("wait_for_mail")).messages;
      expect(subject).toBe("From outside");
      // Twice, so that each of two relays is asked.
      for (const _ of [1, 2]) expect((await live("list_messages")).messages).toMatchObject([{ id }]);
      const { request_id } = await live("reply_mail", { message_id: id, body: "An answer" });
      await owner.approve(request_id);
      await Promise.all(Array.from({ length: 6 }, () => agent.call("reply_mail", { request_id })));
      await expect.poll(async () => (await live("reply_mail", { request_id })).status).toBe("executed");
      expect(smtp.received.map(({ to }) => to)).toEqual([["sender@example.net"]]);

      await bridge.stop("SIGKILL");
      expect((await agent.call("list_messages")).error.code).toBe("BRIDGE_OFFLINE");
      expect((await agent.call("read_message", { id })).body).toBe("A body");
    },
  );
}
