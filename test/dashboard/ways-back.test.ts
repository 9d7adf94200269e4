import { expect, it } from "vitest";
import {
  ADMIN_TOKEN,
  addPasskey,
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
import { oauthApp } from "../support/oauth-app.ts";
import { startReceiver } from "../support/receiver.ts";
import { auditScreen } from "./audit-screen.ts";

describeInChromium("nobody is locked out", () => {
  const world = useDashboard({ env: { OUTBOUND_HOSTS: "127.0.0.1" } });
  const signedInAs = (page, name) => page.getByRole("banner").getByText(name, { exact: true }).waitFor();
  const linkFor = async (account) => (await world.admin("login-links", { account, create: true })).url;

  it("as an owner with no shell, through a lost answer, a sign-out and a recovery", async () => {
    const page = await world.visitor();
    expect((await page.goto("/nope")).status()).toBe(404);
    await shown(page, "There is no such page");
    await auditScreen(page, "not-found-signed-out");

    await page.goto("/?utm_source=render");
    await field(page, "Admin token").fill(ADMIN_TOKEN);
    async function loseAnswer(route) {
      await fetch(route.request().url(), { method: "POST", body: route.request().postData() });
      await route.abort();
    }
    await page.route("**/first-run", loseAnswer, { times: 1 });
    await button(page, "Become the owner").click();
    await shown(page, "does not answer");
    await page.reload();
    await button(page, "Sign in with a passkey").waitFor();
    await auditScreen(page, "sign-in-with-admin-token");
    await link(page, "Use the admin token").click();
    await field(page, "Admin token").fill(ADMIN_TOKEN);
    await auditScreen(page, "admin-token");
    await button(page, "Sign in").click();

    await button(page, "Sign out").click();
    await shown(dialog(page), "the relay's admin token");
    await auditScreen(page, "sign-out-warning");
    await button(dialog(page), "Add a passkey").click();
    await button(page, "Create passkey").click();
    const [code] = (await codeIn(page, "recovery codes")).split("\n");
    await button(page, "I have saved them").click();
    await shown(page, "You can now sign in again");
    await button(dialog(page), "Sign out").click();
    await link(page, "Use a recovery code").waitFor();
    expect(await link(page, "Use the admin token").count()).toBe(0);

    await page.devtools.send("WebAuthn.clearCredentials", page.authenticator);
    await link(page, "Use a recovery code").click();
    await field(page, "Recovery code").fill(code);
    await button(page, "Sign in").click();
    await shown(page, "Add a new passkey now");
    await page.goto("/account");
    await button(page, "Remove My passkey").click();
    await shown(dialog(page), "last way to sign in");
    await auditScreen(page, "last-passkey");
    await button(page, "Cancel").click();
    await auditScreen(page, "after-recovery");
    await button(page, "Sign out").click();
    await shown(dialog(page), "7 codes left");
    await button(page, "Cancel").click();
    await button(page, "Remove My passkey").click();
    await button(dialog(page), "Add a passkey").click();
    await field(page, "Name").last().fill("replacement");
    await button(page, "Create passkey").click();
    await page.getByText("Add a new passkey now").waitFor({ state: "detached" });
    await page.getByText("last way to sign in").waitFor({ state: "detached" });
    await button(page, "Remove passkey").click();
    await dialogClosed(page);
    expect(await page.getByRole("button", { name: /^Remove/ }).count()).toBe(1);
    await button(page, "Remove replacement").waitFor();
  });

  it("as a member, whom the owner lets back in and later deletes", async () => {
    const [owner, member] = [await world.signedIn(), await world.signedIn("Dana")];
    await world.agent("danas-agent", "Dana");
    await button(member, "Sign out").click();
    await shown(dialog(member), "a sign-in link from the relay's owner");
    await button(member, "Sign out anyway").click();

    await link(owner, "Relay").click();
    await button(owner, "Delete Dana").waitFor();
    await auditScreen(owner, "relay-accounts");
    await button(owner, "Sign-in link for Dana").click();
    await auditScreen(owner, "sign-in-link-ask");
    await button(owner, "Create link").click();
    await member.goto(await codeIn(owner, "sign-in link"));
    await auditScreen(owner, "sign-in-link");
    await button(owner, "I have copied it").click();
    await button(member, "Sign in as Dana").click();
    await signedInAs(member, "Dana");

    expect(await button(owner, "Delete owner").count()).toBe(0);
    await submitDialog(owner, "Delete Dana", { "Type Dana to confirm": "Dan" }, "Delete for good");
    expect(await errorBeside(field(owner, "Type Dana to confirm"))).toContain("not this account's name");
    await auditScreen(owner, "delete-account");
    await field(owner, "Type Dana to confirm").fill("Dana");
    await button(owner, "Delete for good").click();
    await dialogClosed(owner);
    expect(await button(owner, "Delete Dana").count()).toBe(0);
    await button(member, "Sign in with a passkey").waitFor();
  });

  it("by opening an invitation, a link or the recovery page while signed in", async () => {
    const page = await world.signedIn("Eli");
    const owner = await world.signedIn();
    const invitation = await (await owner.request.post("/v1/account/relay/invitations", { data: {} })).json();
    for (const door of [await linkFor("Fay"), "/recover", invitation.url]) {
      await page.goto(door);
      await shown(page, "This browser is signed in as Eli");
      expect(await page.getByRole("button", { name: /^(Sign in|Create account)/ }).count()).toBe(0);
    }
    await shown(page, "You have no passkey");
    await auditScreen(page, "invitation-while-signed-in");
    await button(page, "Stay signed in").click();
    await signedInAs(page, "Eli");

    await page.goto(invitation.url);
    await button(page, "Continue anyway").click();
    await field(page, "Your name").fill("Gus");
    await button(page, "Create account").click();
    await signedInAs(page, "Gus");
  });

  it("of the right account on the consent page", async () => {
    const page = await world.signedIn("Hal");
    await addPasskey(page);
    await world.agent("idas-agent", "Ida");
    const app = await oauthApp((path, init) => fetch(world.url + path, init));
    await page.goto(`/oauth/authorize?${app.query()}`);
    await button(page, "Switch account").click();
    await button(page, "Sign in with a passkey").waitFor();
    await page.goto(await linkFor("Ida"));
    await button(page, "Sign in as Ida").click();
    await page.getByRole("radio", { name: "idas-agent" }).waitFor();
    expect(new URL(page.url()).search).toBe(`?${app.query()}`);
    await auditScreen(page, "consent-switch");
  });

  // No push service can run here, so the browser's subscription is a stand-in.
  it("of their pushes, which follow their sign-in", async () => {
    const service = await startReceiver();
    const page = await world.signedIn("Jo", { permissions: ["notifications"] });
    const { api_key } = await world.admin("agents", {
      handle: "jos-agent",
      account: "Jo",
      send_policy: "always",
    });
    const agent = world.withKey(api_key);
    await page.addInitScript((endpoint) => {
      const subscription = { endpoint, toJSON: () => ({}), unsubscribe: async () => true };
      PushManager.prototype.getSubscription = PushManager.prototype.subscribe = async () => subscription;
    }, service.url);
    async function isPushed() {
      const held = await agent("send_message", { to: "echo", subject: "Hello", body: crypto.randomUUID() });
      // One push serves a run of open requests.
      const headers = { "x-api-key": api_key };
      await fetch(`${world.url}/v1/approvals/${held.request_id}/reject`, { method: "POST", headers });
      return service.calls.splice(0).length > 0;
    }
    async function signInAs(name, before) {
      await page.goto(await linkFor(name));
      if (before) await button(page, before).click();
      await Promise.all([page.waitForResponse("**/push/resume"), button(page, `Sign in as ${name}`).click()]);
    }
    await page.goto("/approvals");
    await page.getByRole("switch", { name: "Notify this device" }).click();
    await page.locator("[role=switch][aria-checked=true][aria-busy=false]").waitFor();
    expect(await isPushed()).toBe(true);

    await submitDialog(page, "Sign out", {}, "Sign out anyway");
    await button(page, "Sign in with a passkey").waitFor();
    expect(await isPushed()).toBe(false);
    await signInAs("Jo");
    expect(await isPushed()).toBe(true);
    await signInAs("Kim", "Continue anyway");
    expect(await isPushed()).toBe(false);
  });
});
