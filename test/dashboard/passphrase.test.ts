import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import {
  button,
  codeIn,
  describeInChromium,
  dialog,
  dialogClosed,
  errorBeside,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";

const FIRST = "première phrase secrète 🔑";
const SECOND = "the second one, which replaces it";
const THIRD = "a third after the second was lost";
const RECEIVED = "Text that only the browser opens";
const WRITTEN = "Text that only the browser seals";

/** As it could travel: plain, in a URL, in JSON, in hex, or in base64 at any offset. */
function disguises(secret) {
  const bytes = Buffer.from(secret);
  const base64 = [0, 1, 2].flatMap((skip) =>
    ["base64", "base64url"].map((kind) => bytes.subarray(skip).toString(kind).slice(0, -4)),
  );
  return [
    secret,
    encodeURIComponent(secret),
    secret.split(" ").slice(1, 3).join(" "),
    bytes.toString("hex"),
    ...base64,
  ];
}

async function createAgent(page, handle) {
  await link(page, "New agent").click();
  await field(page, "Handle").fill(handle);
  await page.getByRole("radio", { name: "A passphrase" }).check();
  await shown(page, "A lost passphrase is lost mail.");
  await field(page, "New passphrase").fill(FIRST);
  await field(page, "Repeat it").fill("something else");
  await button(page, "Create agent").click();
  expect(await errorBeside(field(page, "Repeat it"))).toContain("differs");
  await field(page, "Repeat it").fill(FIRST);
  await button(page, "Create agent").click();
  await button(page, "Copy API key").click();
  return codeIn(page, "API key");
}

async function openMail(page, passphrase) {
  await field(page, "Passphrase").fill(passphrase);
  await button(page, "Open").click();
}

describeInChromium("passphrase custody", () => {
  const world = useDashboard();

  it("makes, opens, unlocks, changes and rotates keys, with the passphrase and the text in no request", async () => {
    const page = await world.signedIn("keeper");
    const received = [];
    page.context().on("response", (response) => received.push(response.text().catch(() => "")));
    const agent = world.withKey(await createAgent(page, "guarded"));
    expect(page.workers()).toHaveLength(1);
    const peer = await world.agent("peer", "elsewhere");
    const { id } = await peer("send_message", { to: "guarded", subject: "Sealed to it", body: RECEIVED });
    expect((await agent("read_message", { id })).error.code).toBe("KEYCHAIN_LOCKED");

    await page.goto(`/agents/guarded/inbox/${id}`);
    await shown(page, "Sealed. The keys that open it");
    await openMail(page, "not the right one");
    expect(await errorBeside(field(page, "Passphrase"))).toContain("not this agent's passphrase");
    await openMail(page, FIRST.normalize("NFD"));
    await shown(page, RECEIVED);
    await field(page, "Your reply").fill(WRITTEN);
    await button(page, "Send reply").click();
    await page.getByRole("article").getByText(WRITTEN).waitFor();
    expect((await peer("get_thread", { thread_id: id })).messages[1]).toMatchObject({
      body: WRITTEN,
      signature_valid: true,
    });
    expect(await agent("keychain_status")).toMatchObject({ locked: true, _inbox: { unread: 1 } });

    await link(page, "Keys").click();
    await submitDialog(page, "Unlock", { Passphrase: FIRST }, "Unlock");
    await shown(page, "Unlocked for the agent");
    expect((await agent("read_message", { id })).body).toBe(RECEIVED);
    await button(page, "Lock now").click();
    await button(page, "Unlock").waitFor();
    expect((await agent("keychain_status")).locked).toBe(true);

    const change = { "Current passphrase": FIRST, "New passphrase": SECOND, "Repeat it": SECOND };
    await submitDialog(page, "Change passphrase", change, "Change passphrase");
    await dialogClosed(page);
    expect((await agent("unlock_keychain", { passphrase: FIRST })).error.code).toBe("BAD_PASSPHRASE");
    const fingerprint = await codeIn(page, "fingerprint");
    await submitDialog(page, "Rotate key pair", { Passphrase: SECOND }, "Rotate");
    await dialogClosed(page);
    expect(await codeIn(page, "fingerprint")).not.toBe(fingerprint);
    await peer("reply", { id, body: "Sealed to the new key" });
    await page.goto(`/agents/guarded/inbox/${id}`);
    await openMail(page, SECOND);
    await shown(page, RECEIVED);
    await shown(page, "Sealed to the new key");
    await button(page, "Close mail").click();
    await page.getByText(RECEIVED).waitFor({ state: "detached" });

    await link(page, "Account").click();
    await button(page, "Export").click();
    await field(page, "Passphrase of guarded@agentmail").fill(SECOND);
    const [file] = await Promise.all([
      page.waitForEvent("download"),
      button(dialog(page), "Download").click(),
    ]);
    const { messages } = JSON.parse(readFileSync(await file.path(), "utf8"));
    expect(messages.map(({ body }) => body)).toEqual(["Sealed to the new key", RECEIVED, WRITTEN]);

    const sent = await Promise.all(
      page.requests.map(async (request) =>
        [request.url(), JSON.stringify(await request.allHeaders()), request.postData()].join("\n"),
      ),
    );
    for (const route of ["/keyring/unlock", "/post/deliver"]) {
      expect(sent.find((request) => request.includes(route))).toMatch(/"(keyring|envelope)":/);
    }
    const traffic = [...sent, ...(await Promise.all(received))].join("\n");
    expect(traffic).toContain('"sealedKey":');
    const secrets = [FIRST, FIRST.normalize("NFD"), SECOND, RECEIVED, WRITTEN];
    expect(secrets.flatMap(disguises).filter((form) => traffic.includes(form))).toEqual([]);
    expect(
      await page.evaluate(
        async () => localStorage.length + sessionStorage.length + (await indexedDB.databases()).length,
      ),
    ).toBe(0);
  });

  it("closes the mail when its reader has been idle, and on signing out", async () => {
    const page = await world.visitor();
    await page.clock.install();
    await page.goto((await world.admin("login-links", { account: "idler", create: true })).url);
    await button(page, "Sign in as idler").click();
    await createAgent(page, "idle-agent");
    await link(page, "Open its inbox").click();
    await button(page, "Close mail").waitFor();
    await page.clock.fastForward("16:00");
    await shown(page, "Open this mail in your browser");

    await openMail(page, FIRST);
    await button(page, "Close mail").waitFor();
    await submitDialog(page, "Sign out", {}, "Sign out anyway");
    await expect.poll(() => page.workers().length).toBe(0);
  });

  it("starts over after a loss, and a correspondent's owner accepts the new key", async () => {
    const [page, friend] = [await world.signedIn("loser"), await world.signedIn("friend")];
    const agent = world.withKey(await createAgent(page, "forgetful"));
    const peer = await world.agent("faithful", "friend");
    await peer("send_message", { to: "forgetful", subject: "Lost", body: "Lost" });
    await page.goto("/agents/forgetful/keys");
    const again = { "New passphrase": THIRD, "Repeat it": THIRD, "Type forgetful to confirm": "forgetful" };
    await submitDialog(page, "Start over", again, "Delete its mail and start over");
    await dialogClosed(page);
    await agent("unlock_keychain", { passphrase: THIRD });
    const { id } = await agent("send_message", {
      to: "faithful",
      subject: "Still me",
      body: "With a new key",
    });

    await friend.goto(`/agents/faithful/inbox/${id}`);
    await friend.getByRole("article").getByRole("link", { name: "Contacts" }).click();
    await button(friend, "Review key of forgetful@agentmail").click();
    await shown(dialog(friend), await codeIn(page, "fingerprint"));
    await button(friend, "They match: accept the new key").click();
    await dialogClosed(friend);
    await friend.goBack();
    await shown(friend, "With a new key");
    expect((await peer("read_message", { id })).body).toBe("With a new key");
  });
});
