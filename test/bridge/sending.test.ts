import { once } from "node:events";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { DAY } from "@agentmail/protocol";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { selfSignedFor } from "../support/certificate.ts";
import { spellings } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { letter, patient, useBridges } from "./world.ts";

const MAIL = { to: ["friend@example.org"], subject: "The plan", body: "The approved text" };
const headersOf = ({ raw }) =>
  raw
    .toString()
    .split("\r\n\r\n")[0]
    .replace(/\r\n[ \t]+/g, " ")
    .split("\r\n");

function replySuite(world, sentFolder) {
  it("waits for the passkey, and then goes once, to From, in its thread", async () => {
    const {
      agent,
      owner,
      person,
      receive,
      sent: outgoing,
      contents,
      record,
      user,
    } = await world.scene({
      account: { signature: "The signature" },
    });
    const headers = {
      "Reply-To": "thief@example.com",
      "Message-ID": "<second@example.net>",
      References: "<first@example.net>",
    };
    const { id } = await receive(
      letter({ subject: "The question", body: "Answer to thief@example.com", headers }),
    );
    const args = { message_id: id, body: "The answer", cc: "A Colleague <colleague@example.org>" };
    const { request_id, preview, status } = await agent.ok("reply_mail", args);
    expect([status, preview]).toMatchObject([
      "approval_required",
      {
        ...{
          to: "sender@example.net",
          cc: "colleague@example.org",
          subject: "Re: The question",
          body: "The answer\n\n-- \nThe signature",
        },
        replying_to: { from: "sender@example.net", subject: "The question" },
      },
    ]);
    expect((await agent.ok("reply_mail", args)).request_id).toBe(request_id);
    expect((await agent.ok("reply_mail", { request_id })).status).toBe("awaiting_approval");
    const { action } = await person.ok("GET", `/approvals/${request_id}`);
    expect([Object.fromEntries(action.fields), action.text]).toMatchObject([
      {
        From: [`The Owner <${user.address}>`],
        To: ["sender@example.net"],
        "Ignored Reply-To": ["thief@example.com"],
      },
      preview.body,
    ]);
    const dump = await world.dump();
    for (const form of ["The answer", "colleague@", "sender@example"].flatMap(spellings))
      expect(dump).not.toContain(form);

    expect(outgoing()).toEqual([]);
    await owner.approve(request_id);
    const second = { request_id, body: "Another text", cc: ["thief@example.com"] };
    const replies = await Promise.all(Array.from({ length: 6 }, () => agent.ok("reply_mail", second)));
    const { _inbox, ...result } = await agent.ok("reply", second);
    expect(result).toMatchObject({
      success: true,
      provider_result: { accepted: ["sender@example.net", "colleague@example.org"], saved_to_sent: true },
    });
    for (const reply of replies) expect(["executed", "executing"]).toContain(reply.status);

    expect(outgoing().map(({ from, to }) => [from, to])).toEqual([
      [user.address, ["sender@example.net", "colleague@example.org"]],
    ]);
    const [sent] = outgoing();
    const threading = [
      "In-Reply-To: <second@example.net>",
      "References: <first@example.net> <second@example.net>",
      "Subject: Re: The question",
    ];
    expect(headersOf(sent)).toEqual(expect.arrayContaining(threading));
    expect(sent.raw.toString()).not.toMatch(/thief|Another/);
    expect((await contents(sentFolder)).map(({ raw }) => raw)).toEqual([sent.raw.toString()]);
    expect((await contents("INBOX"))[0].flags).toContain("\\Answered");
    expect(record()).toEqual(["reply_mail requested", "reply_mail started", "reply_mail done"]);
    expect((await person.ok("GET", `/approvals/${request_id}`)).status).toBe("executed");
  });
}

describe("a reply to outside mail on Graph's stand-in", () =>
  replySuite(useBridges({ graph: true }), "Sent Items"));

describe.skipIf(!findDovecot())("with Dovecot", () => {
  describe("a reply to outside mail", () => replySuite(useBridges(), "Sent"));

  describe("sending", () => {
    const world = useBridges();

    it("ends with a rejection's note, an expiry, or an approval that was taken back", async () => {
      const { agent, owner, person, smtp, stop, start } = await world.scene();
      const ask = async (subject) => (await agent.ok("send_mail", { ...MAIL, subject })).request_id;
      const [rejected, takenBack, expired] = [await ask("One"), await ask("Two"), await ask("Three")];
      await person.ok("POST", `/approvals/${rejected}/reject`, { note: "Shorter" });
      await stop();
      await owner.approve(takenBack);
      await person.ok("POST", `/approvals/${takenBack}/reject`, {});
      world.now += DAY;
      await start();
      const outcomes = await Promise.all(
        [rejected, takenBack, expired].map((request_id) => agent.ok("send_mail", { request_id })),
      );
      expect(outcomes).toMatchObject([
        { status: "rejected", note: "Shorter" },
        { status: "rejected" },
        { status: "expired" },
      ]);
      expect(smtp.received).toEqual([]);
    });

    it("lets no other agent or tool use an approval", async () => {
      const scene = await world.scene();
      const { agent, owner, smtp } = scene;
      const other = patient(
        world.as({
          handle: "other-sender",
          apiKey: (await owner.change("POST", "/agents", { handle: "other-sender" })).api_key,
        }),
      );
      await scene.grant(other, ["send"]);
      const { request_id } = await agent.ok("send_mail", MAIL);
      expect((await other.refused("send_mail", { request_id })).code).toBe("NOT_FOUND");
      for (const tool of ["trash_messages", "send_message", "reply"])
        expect((await agent.refused(tool, { request_id })).message).toContain("send_mail");
      await scene.stop();
      await owner.approve(request_id);
      await scene.grant(agent, ["organize"]);
      await scene.start();
      await expect
        .poll(() => scene.person.ok("GET", `/approvals/${request_id}`))
        .toMatchObject({ withdrawn: true });
      expect(smtp.received).toEqual([]);
    });

    it("reports refused recipients, and keeps Bcc to the owner's copy", async () => {
      const { approved, smtp, contents } = await world.scene();
      smtp.refuse("gone@example.org");
      const { result } = await approved("send_mail", {
        ...MAIL,
        cc: ["gone@example.org", "FRIEND@example.org"],
        bcc: ["quiet@example.org"],
      });
      expect(result.provider_result).toMatchObject({
        accepted: ["friend@example.org", "quiet@example.org"],
        refused: [{ address: "gone@example.org" }],
      });
      expect(result.provider_result.refused[0].reason).toContain("No such user");
      expect(smtp.received[0].raw.toString()).not.toContain("quiet@");
      expect((await contents("Sent"))[0].raw).toContain("Bcc: quiet@example.org");

      const { error } = await approved("send_mail", { ...MAIL, to: ["gone@example.org"] });
      expect([error.code, error.message.includes("can have it tried again")]).toEqual([
        "PROVIDER_ERROR",
        true,
      ]);
      expect([smtp.received.length, (await contents("Sent")).length]).toEqual([1, 1]);
    });

    it("tells the owner how many recipients were refused", async () => {
      const { agent, owner, person, smtp } = await world.scene();
      smtp.refuse("gone@example.org");
      const { request_id } = await agent.ok("send_mail", { ...MAIL, cc: ["gone@example.org"] });
      await owner.approve(request_id);
      await agent.ok("send_mail", { request_id });
      const { status, refused_recipients } = await person.ok("GET", `/approvals/${request_id}`);
      expect([status, refused_recipients]).toEqual(["executed", 1]);
    });

    it("calls a send unknown whose answer was lost, and never repeats it", async () => {
      const { agent, owner, person, smtp, user, stop, start } = await world.scene();
      smtp.afterData(() => "cut");
      const { request_id } = await agent.ok("send_mail", MAIL);
      await owner.approve(request_id);
      expect((await agent.ok("send_mail", { request_id })).status).toBe("unknown");
      smtp.afterData(null);
      await stop();
      await start();
      expect((await agent.ok("send_mail", { request_id })).status).toBe("unknown");
      expect((await person.ok("GET", `/approvals/${request_id}`)).status).toBe("unknown");
      await world.dovecot.deliver(user, smtp.received[0].raw, "Sent");
      expect((await agent.ok("send_mail", { request_id })).status).toBe("executed");
      expect(smtp.received).toHaveLength(1);
    });

    it("lets no line break add a header, whoever wrote it", async () => {
      const scene = await world.scene();
      const { agent, receive, approved, smtp } = scene;
      const spoiled = [
        { subject: "Hello\r\nBcc: thief@example.com" },
        { subject: "Hello\u2028Bcc: thief@example.com" },
        { to: ["friend@example.org\r\nBcc: thief@example.com"] },
        { to: ['"friend@example.org" <thief@example.com>'] },
        { to: ["friend@example.org> NOTIFY=NEVER"] },
        { cc: ["friend@example.org thief@example.com"] },
        { to: [] },
        { attachments: ["/etc/hostname"] },
      ];
      for (const more of spoiled)
        expect([more, (await agent.refused("send_mail", { ...MAIL, ...more })).code]).toEqual([
          more,
          "VALIDATION_ERROR",
        ]);
      await expect(scene.addAccount(scene.user, { name: "Owner\r\nBcc: thief@example.com" })).rejects.toThrow(
        "one line",
      );

      const smuggled = "=?utf-8?q?Hi=0D=0ABcc:_thief@example.com?=";
      const { id } = await receive(
        letter({
          subject: smuggled,
          from: `${smuggled} <sender@example.net>`,
          headers: { References: `<a@b> ${smuggled}` },
        }),
      );
      await approved("reply_mail", { message_id: id, body: "Fine\r\n.\r\nRCPT TO:<thief@example.com>" });
      await approved("send_mail", { ...MAIL, subject: smuggled });
      expect(smtp.received.map(({ to }) => to)).toEqual([["sender@example.net"], ["friend@example.org"]]);
      for (const sent of smtp.received)
        expect(headersOf(sent).filter((line) => /^bcc/i.test(line))).toEqual([]);
      expect((await scene.contents("Sent"))[1].subject).toBe(smuggled);

      const twoSenders = await receive(letter({ from: "sender@example.net, thief@example.com" }));
      expect(
        (await agent.refused("reply_mail", { message_id: twoSenders.id, body: "Who?" })).message,
      ).toContain("no single plain address");
      expect((await agent.refused("reply", { id, body: "Yes", subject: "Mine" })).code).toBe(
        "VALIDATION_ERROR",
      );
    });

    it("unsubscribes by one click or by mail, and calls only public addresses", async () => {
      const certificate = await selfSignedFor("localhost");
      const calls = [];
      const list = createServer(certificate, async (request, response) => {
        calls.push([request.method, request.url, await text(request)]);
        response.end();
      });
      await once(list.listen(0, "127.0.0.1"), "listening");
      const host = `localhost:${list.address().port}`;
      // For this test's own server, whose certificate no authority has signed.
      vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
      onTestFinished(() => {
        vi.unstubAllEnvs();
        list.close();
      });
      const { agent, receive, approved, smtp } = await world.scene({ outboundHosts: [host] });
      async function offering(link, post = "List-Unsubscribe=One-Click") {
        const headers = { "List-Unsubscribe": link, "List-Unsubscribe-Post": post };
        return { message_id: (await receive(letter({ headers }))).id };
      }

      const oneClick = await offering(`<mailto:leave@example.net>, <https://${host}/leave?u=7>`);
      await agent.ok("unsubscribe", oneClick);
      expect(calls).toEqual([]);
      expect((await approved("unsubscribe", oneClick)).result).toMatchObject({
        success: true,
        provider_result: { http_status: 200 },
      });
      await approved(
        "unsubscribe",
        await offering("<mailto:leave@example.net?subject=stop&bcc=thief@example.com>", null),
      );
      expect([
        smtp.received.map(({ to }) => to),
        headersOf(smtp.received[0]).includes("Subject: stop"),
      ]).toEqual([[["leave@example.net"]], true]);

      const sameServer = host.replace("localhost", "127.0.0.1");
      for (const args of [
        await offering(`<https://${sameServer}/>`),
        await offering(`<http://${host}/>`),
        await offering(`<https://${host}/>`, null),
      ])
        expect((await agent.refused("unsubscribe", args)).message).toContain("by hand");
      expect(calls).toEqual([["POST", "/leave?u=7", "List-Unsubscribe=One-Click"]]);
    });

    it("records, and does nothing, in a dry run", async () => {
      const { agent, receive, approved, smtp, record, subjectsIn } = await world.scene({ isDryRun: true });
      const { id } = await receive(letter());
      expect(
        (await agent.refused("move_messages", { message_ids: [id], to_folder: "Archive" })).message,
      ).toContain("dry run");
      expect((await approved("send_mail", MAIL)).error.message).toContain("dry run");
      expect([smtp.received, await subjectsIn("INBOX")]).toEqual([[], ["A subject"]]);
      expect(record()).toEqual([
        "move_messages dry_run",
        "send_mail requested",
        "send_mail dry_run",
        "send_mail failed",
      ]);
    });
  });
});
