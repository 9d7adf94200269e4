import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { startDovecot } from "../support/dovecot.ts";
import { DOWN, ENTER, hasScript, inTerminal } from "./command-terminal.ts";
import { withVendors } from "./command-vendors.ts";
import { describeBuiltBridge, eventually } from "./command-world.ts";
import { letter } from "./world.ts";

const ADDRESS = "owner@mail.example";
const AUTH = "https://www.googleapis.com/auth/";
const lastAsked = (standIn) => standIn.asked.at(-1).filter((scope) => scope.includes("."));

describeBuiltBridge("signing in from the command", (world) => {
  /** Paired, with an account that goes through Graph. */
  async function throughGraph(...flags) {
    const scene = await withVendors(await world.unpaired());
    const pairing = ["--url", world.relay.url, "--code", await scene.newCode(), "--key-file", "bridge.key"];
    const account = ["--address", ADDRESS, ...scene.atMicrosoft, "--agent", scene.agent.handle];
    return { ...scene, result: await scene.done(["setup", ...pairing, ...account, ...flags]) };
  }

  it("sets up Graph by device code, and a running bridge takes up the repair that it names", async () => {
    const { bridge, agent, microsoft, result, done, failed } = await throughGraph("--device-code");
    expect(result.account).toMatchObject({
      provider: "graph",
      sign_in: "microsoft",
      imap: null,
      calendar: null,
    });
    expect(lastAsked(microsoft)).toEqual(["User.Read", "Mail.ReadWrite", "Mail.Send"]);
    await bridge.start();
    const list = () => agent.call("list_messages", { folder: "INBOX" });
    expect((await list()).error).toBeUndefined();
    const onDisk = readdirSync(bridge.folder).filter((name) => name.startsWith("bridge.db"));
    for (const name of onDisk)
      expect(readFileSync(join(bridge.folder, name), "latin1")).not.toContain("refresh-");

    microsoft.revoke(ADDRESS);
    microsoft.mail.deliver(ADDRESS, letter({ subject: "Meanwhile" }));
    const repair = ["accounts", "sign-in", ADDRESS, "microsoft"];
    const words = expect.stringContaining(`Repair it with: agentmail bridge ${repair.join(" ")}`);
    for (const _ of [1, 2, 3])
      expect((await list()).error).toMatchObject({ code: "PROVIDER_ERROR", message: words });
    expect((await bridge.json(["status"])).problems).toEqual([words]);
    expect(microsoft.renewals).toBe(1);

    expect(await failed(repair, { user: "other@mail.example" })).toContain(`not as ${ADDRESS}`);
    expect(await done(repair)).toMatchObject({ signed_in: ["microsoft"], signIns: 1 });
    await eventually(async () => (await agent.call("check_inbox")).messages).toMatchObject([
      { subject: "Meanwhile" },
    ]);
    await eventually(async () => (await bridge.json(["status"])).problems).toEqual([]);
  });

  it("connects a calendar and Drive with no more consent than they need, and grants only what is there", async () => {
    const scene = await withVendors(await world.paired());
    const { bridge, agent, user, google, microsoft, done, failed } = scene;
    const connect = ["accounts", "connect", user.address];
    const grant = ["grant", agent.handle, "--toolsets", "calendar,drive"];
    expect(await failed(grant)).toContain(`agentmail bridge ${connect.join(" ")} --calendar KIND`);

    const drive = [...connect, "--drive", ...scene.atGoogle, "--sign-in-as", "me@gmail.com"];
    expect(await failed(drive, { unticks: [`${AUTH}drive.file`] })).toContain("tick every box");
    google.answerWith(/drive\/v3/, () => google.refuse(403, "accessNotConfigured", "The API is off."));
    expect(await failed(drive)).toContain("The API is off.");
    expect((await bridge.json(["accounts", "list"])).accounts).toMatchObject([{ drive: false }]);
    expect(await done(drive)).toMatchObject({ drive: true, sign_in: "password" });
    expect(lastAsked(google)).toEqual([`${AUTH}drive.file`]);

    expect(await done([...connect, "--calendar", "google", "--zone", "asia/tokyo"])).toMatchObject({
      ...{ signIns: 1, drive: true },
      calendar: { kind: "google", zone: "Asia/Tokyo" },
    });
    expect(lastAsked(google)).toEqual([`${AUTH}calendar.events`, `${AUTH}drive.file`]);
    expect((await done(grant)).toolsets).toEqual(["read", "calendar", "drive"]);

    // Neither is needed for a change to the mail, nor lost by it.
    await google.stop();
    expect(await done(["accounts", "add", user.address, "--name", "Me"])).toMatchObject({
      drive: true,
      calendar: { kind: "google" },
    });
    const other = await done([...connect, "--calendar", "microsoft", ...scene.atMicrosoft]);
    expect(other.calendar).toMatchObject({ kind: "microsoft", zone: expect.not.stringContaining("Tokyo") });
    expect(lastAsked(microsoft)).toEqual(["User.Read", "Calendars.ReadWrite", "MailboxSettings.Read"]);
    expect((await bridge.command(["accounts", "list"])).stdout).toMatch(/password +microsoft \(\S+\) +yes/);

    await done([...connect, "--no-drive"]);
    expect((await bridge.json(["status"])).grants).toMatchObject([{ toolsets: ["read", "calendar"] }]);
    expect(await failed([...connect, "--drive"])).toContain("--google-client FILE");
  });

  it("suggests a grant that keeps the toolsets that the agent has", async () => {
    const { user, agentmail, done, atGoogle } = await withVendors(await world.paired({ toolsets: ["send"] }));
    const { stdout } = await agentmail([
      "bridge",
      "accounts",
      "connect",
      user.address,
      "--drive",
      ...atGoogle,
    ]);
    const [, suggested] = /Grant it with: agentmail bridge (.*)/.exec(stdout);
    expect((await done(suggested.split(" "))).toolsets).toEqual(["read", "send", "drive"]);
  });

  it("moves a calendar to another Google account only when the command names it", async () => {
    const { user, done, failed, atGoogle } = await withVendors(await world.paired());
    const connect = ["accounts", "connect", user.address];
    const calendar = [...connect, "--calendar", "google"];
    expect(await failed([...calendar, ...atGoogle], { user: "me@gmail.com" })).toContain(
      "--sign-in-as me@gmail.com",
    );
    await done([...calendar, ...atGoogle, "--sign-in-as", "me@gmail.com"]);
    const drive = ["--drive", "--sign-in-as", "other@gmail.com"];
    expect(await failed([...connect, ...drive])).toContain("add --calendar google");
    expect(await done([...calendar, ...drive])).toMatchObject({ drive: true, signIns: 1 });
    expect(await failed([...calendar, "--sign-in-as", "me@gmail.com"])).toContain("add --drive");
  });

  it("keeps what another command connected while this one waited for the owner", async () => {
    const { user, google, done, atGoogle, atMicrosoft } = await withVendors(await world.paired());
    const connect = ["accounts", "connect", user.address];
    google.answerWith(/oauth2\/v2\/auth/, async (request) => {
      await done([...connect, "--calendar", "microsoft", ...atMicrosoft]);
      return google.app.fetch(request);
    });
    expect(await done([...connect, "--drive", ...atGoogle])).toMatchObject({
      drive: true,
      calendar: { kind: "microsoft" },
    });
  });

  it("adds IMAP with either sign-in, and sends no token to a server that was not named for it", async () => {
    const scene = await withVendors(await world.paired());
    const { user, done, failed } = scene;
    expect(await failed(["accounts", "add", user.address, ...scene.atGoogle])).toContain("is not Google's");
    for (const [standIn, client, sign_in] of [
      [scene.google, scene.atGoogle, "google"],
      [scene.microsoft, [...scene.atMicrosoft, "--preset", "outlook"], "microsoft-imap"],
    ]) {
      const dovecot = await startDovecot({ tokenInfoUrl: `${standIn.url}/token-holder?token=` });
      onTestFinished(dovecot.remove);
      const add = ["accounts", "add", `${sign_in}@mail.example`, "--imap-security", "none", "--no-smtp"];
      expect(await done([...add, ...client, "--imap", `127.0.0.1:${dovecot.port}`])).toMatchObject({
        provider: "imap",
        sign_in,
        signIns: 1,
      });
      expect(lastAsked(standIn)).toHaveLength(1);
      expect(await done([...add, "--mask"])).toMatchObject({ masked: true, signIns: 0 });
      expect(await failed([...add, "--imap", `127.0.0.1:${world.dovecot.port}`])).toContain(
        "never sent to a changed server",
      );
    }
  });

  it("refuses a file that is not a Desktop client's, without quoting it", async () => {
    const { user, clientFile, failed, atGoogle } = await withVendors(await world.paired());
    for (const [content, words] of [
      ['{"web": {"client_id": "a", "client_secret": "the-client-secret"}}', "is for a web application"],
      ['{"type": "service_account", "private_key": "the-client-secret"}', "does not hold"],
      ["the-client-secret", "is not valid JSON"],
      ["", "is not valid JSON"],
    ]) {
      writeFileSync(clientFile, content);
      expect(await failed(["accounts", "connect", user.address, "--drive", ...atGoogle])).toContain(words);
    }
  });

  it("has a doctor that only reads, prints no content, and names a repair with its profile", async () => {
    const { bridge, microsoft, google, agentmail, done, atGoogle } = await throughGraph();
    await done(["accounts", "connect", ADDRESS, "--calendar", "microsoft"]);
    await done(["accounts", "connect", ADDRESS, "--drive", ...atGoogle]);
    microsoft.mail.deliver(
      ADDRESS,
      letter({ subject: "Private", body: "Private", from: "private@example.net" }),
    );
    google.drive.add(ADDRESS, { name: "Private.txt" });
    renameSync(bridge.folder, join(bridge.folder, "..", "work"));
    const doctor = (...more) =>
      agentmail(["doctor", "--mail-account", ADDRESS, "--profile", "work", ...more]);
    for (const standIn of [microsoft, google]) standIn.requests.length = 0;

    const well = await doctor();
    expect([well.status, well.stdout.match(/^ok +\S+/gm).map((line) => line.split(/ +/)[1])]).toEqual([
      0,
      ["subject", "sign-in", "folders", "list", "fetch", "delta", "calendar", "drive"],
    ]);
    expect(well.stdout + well.stderr).not.toMatch(/private/i);
    expect([...microsoft.requests, ...google.requests].filter((line) => !line.startsWith("GET "))).toEqual([
      expect.stringMatching(/^POST \/common\/oauth2\/v2\.0\/token/),
      "POST /token",
    ]);

    google.revoke(ADDRESS);
    const ill = await doctor("--json");
    expect([ill.status, JSON.parse(ill.stdout).findings.filter(({ status }) => status !== "ok")]).toEqual([
      1,
      [
        {
          check: "drive",
          status: "failed",
          message: expect.stringContaining(`accounts sign-in ${ADDRESS} google --profile work`),
        },
      ],
    ]);
  });

  it("has a doctor that leaves IMAP's mail unread", async () => {
    const { user, agentmail } = await withVendors(await world.paired());
    await world.dovecot.deliver(user, letter());
    expect(await agentmail(["doctor", "--mail-account", user.address])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/ok +fetch/),
    });
    const imap = await world.dovecot.client(user);
    onTestFinished(() => imap.close());
    expect((await imap.status("INBOX", { unseen: true })).unseen).toBe(1);
  });

  it.skipIf(!hasScript)(
    "has a wizard that signs in again after a wrong user, and offers what is connected",
    async () => {
      const scene = await withVendors(await world.paired());
      const { bridge, agent, microsoft } = scene;
      const address = "owner@outlook.com";
      const adding = inTerminal(scene, ["setup", "--address", address, ...scene.microsoftUrls]);
      async function answer(terminal, ...steps) {
        for (const [question, keys = ""] of steps) await terminal.answer(question, keys + ENTER);
      }
      async function enterCode(count, user) {
        const codes = () => [...adding.screen().matchAll(/enter the code (\w+)\s/g)];
        await expect.poll(codes).toHaveLength(count);
        microsoft.enterCode(codes().at(-1)[1], { user });
      }
      await answer(
        adding,
        ["How should the bridge connect?"],
        ["Its Application", microsoft.client.id],
        ["Its tenant"],
        ["How will you sign in?", DOWN],
      );
      await enterCode(1, "other@outlook.com");
      await answer(adding, ["What should be corrected?"]);
      await enterCode(2, address);
      await answer(
        adding,
        ["Your name"],
        ["Which folders' new mail"],
        ["Keep an encrypted index"],
        ["Which folders should be indexed?"],
        ["Mask it?"],
        ["Which agent may use it?"],
        [`Grant ${address}`],
        ["It can read and search"],
        ["Grant another agent?"],
      );
      expect(await adding.status).toBe(0);
      expect(adding.screen()).not.toContain("calendar:");

      await scene.done(["accounts", "connect", address, "--calendar", "microsoft"]);
      const granting = inTerminal(scene, ["setup", "--agent", agent.handle]);
      await answer(
        granting,
        ["It has"],
        ["Which mail account?", DOWN],
        [`Grant ${address}`],
        ["It can read and search", `${DOWN.repeat(4)} `],
      );
      expect(await granting.status).toBe(0);
      expect(granting.screen()).not.toContain("drive:");
      expect((await bridge.json(["status"])).grants).toContainEqual(
        expect.objectContaining({ account: address, toolsets: ["read", "calendar"] }),
      );
    },
  );
});
