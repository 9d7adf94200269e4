import { expect, it } from "vitest";
import {
  button,
  codeIn,
  describeInChromium,
  dialog,
  dialogClosed,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { auditScreen } from "./audit-screen.ts";

/** The relay acts on the next such request, and neither its answer nor its cookie arrives. An `error` may, instead. */
async function loseAnswer(page, method, ending, { afterwards, error } = {}) {
  let isLost = false;
  await page.context().route(`**${ending}`, async (route) => {
    const request = route.request();
    if (isLost || request.method() !== method) return route.fallback();
    isLost = true;
    // Playwright's own fetch would hand the cookie to the browser.
    const init = { method, headers: await request.allHeaders(), body: request.postData() };
    expect((await fetch(request.url(), init)).ok).toBe(true);
    await afterwards?.();
    await (error ? route.fulfill({ status: 503, json: { error } }) : route.abort());
  });
}

async function tryAgain(page, risk) {
  await shown(dialog(page), risk);
  await button(dialog(page), "Try again").click();
}

async function confirm(page) {
  await dialog(page).getByRole("button", { name: "I have" }).click();
  await dialogClosed(page);
}

/** Whether the browser asks first. If it does, the page stays. */
async function asksBeforeReload(page) {
  const asked = page.waitForEvent("dialog").then((prompt) => prompt.dismiss().then(() => true));
  const reloaded = page.waitForEvent("load").then(() => false);
  await page.evaluate(() => void setTimeout(() => location.reload()));
  return Promise.race([asked, reloaded]);
}

describeInChromium("one-time secrets", () => {
  const world = useDashboard({ env: { OUTBOUND_HOSTS: "localhost", SIGNUP: "open" } });
  const works = async (apiKey) => (await world.withKey(apiKey)("whois")).error === undefined;

  it("stay through Escape, Back, an outage and a reload, and out of storage", async () => {
    const page = await world.signedIn("holder");
    await world.agent("held", "holder");
    await page.getByRole("link", { name: "held" }).click();
    await link(page, "Keys").click();
    await submitDialog(page, "New key", { Name: "laptop" }, "Create key");
    const apiKey = await codeIn(page, "API key");
    await page.setViewportSize({ width: 375, height: 500 });
    const { y, height } = await dialog(page).getByRole("button", { name: "I have" }).boundingBox();
    expect(y + height).toBeLessThan(500);
    await auditScreen(page, "secret-api-key");
    for (const _ of [1, 2, 3]) await page.keyboard.press("Escape");
    await page.mouse.click(2, 2);
    for (const _ of [1, 2]) await page.goBack();
    await page.route("**/v1/**", (route) => route.abort());
    await shown(dialog(page), "The relay does not answer");
    await page.unroute("**/v1/**");
    expect(await asksBeforeReload(page)).toBe(true);
    expect(await codeIn(page.locator("dialog:modal"), "API key")).toBe(apiKey);
    const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, history.state]));
    expect(stored).not.toContain(apiKey);
    await confirm(page);

    await link(page, "Account").click();
    await submitDialog(page, "Add a passkey", {}, "Create passkey");
    const codes = await codeIn(page, "recovery codes");
    await page.goBack();
    await page.locator("h1", { hasText: "Agents" }).waitFor();
    expect(await codeIn(page, "recovery codes")).toBe(codes);
    await auditScreen(page, "secret-recovery-codes");
    await confirm(page);
    expect(await asksBeforeReload(page)).toBe(false);
  });

  it("follow whoever leaves New agent without the key, and are shown to no other account", async () => {
    const page = await world.signedIn("leaver");
    async function createAgent() {
      await link(page, "Agents").click();
      await link(page, "New agent").click();
      await button(page, "Create agent").click();
    }
    await createAgent();
    await button(page, "Copy API key").click();
    await shown(page, "Copied");
    await link(page, "Open its inbox").click();
    await button(page, "Compose").waitFor();
    expect(await page.getByRole("dialog").count()).toBe(0);

    await createAgent();
    const uncopied = await codeIn(page, "API key");
    expect(await asksBeforeReload(page)).toBe(true);
    await link(page, "Open its inbox").click();
    expect(await codeIn(dialog(page), "API key")).toBe(uncopied);
    await confirm(page);

    const creating = new Promise((resolve) =>
      page.route("**/v1/account/agents", (route) =>
        route.request().method() === "POST" ? resolve(route) : route.fallback(),
      ),
    );
    await createAgent();
    const request = await creating;
    expect(await asksBeforeReload(page)).toBe(true);
    // They leave for a page that cannot load, which React reports on the console.
    await page.route("**/bridges-page*", (route) => route.abort());
    await page.evaluate(() => {
      console.error = () => {};
    });
    await link(page, "Bridges").click();
    await shown(page, "This page has stopped");
    await request.continue();
    expect(await works(await codeIn(dialog(page), "API key"))).toBe(true);

    const tab = await page.context().newPage();
    await tab.goto("/");
    await tab.evaluate(() => fetch("/v1/sign-in", { method: "DELETE" }));
    await tab.reload();
    await dialogClosed(page);
  });

  it("arrive on a second try when the answer is lost", async () => {
    const page = await world.signedIn();
    await loseAnswer(page, "POST", "/v1/account/agents");
    await link(page, "New agent").click();
    await field(page, "Handle").fill("unlucky");
    await button(page, "Create agent").click();
    await tryAgain(page, "may have been made");
    const first = await codeIn(page, "API key");
    expect(await works(first)).toBe(true);

    await page.goto("/agents/unlucky/keys");
    await loseAnswer(page, "POST", "/api-keys/*/rotate", {
      error: { code: "UNAVAILABLE", message: "The database went away." },
    });
    await submitDialog(page, "Rotate default", {}, "Rotate key");
    // The list catches up meanwhile, and drops the row whose button was pressed.
    await page.getByText(`…${first.slice(-4)}`).waitFor({ state: "detached" });
    await shown(dialog(page), "The database went away");
    await auditScreen(page, "secret-no-answer");
    await tryAgain(page, "“default” may have stopped working");
    expect([await works(first), await works(await codeIn(page, "API key"))]).toEqual([false, true]);
    await confirm(page);
    expect(await page.getByRole("button", { name: "Revoke" }).count()).toBe(1);

    await loseAnswer(page, "POST", "/api-keys");
    await submitDialog(page, "New key", { Name: "laptop" }, "Create key");
    await button(page, "Stop trying").click();
    await shown(dialog(page).getByRole("alert"), "rotate it to get one");
    await auditScreen(page, "secret-stopped");
    await button(page, "Cancel").click();
    await button(page, "Rotate laptop").waitFor();

    await link(page, "Webhook").click();
    await loseAnswer(page, "PUT", "/webhook", { error: { code: 503, message: "A proxy's own" } });
    await field(page, "Address").fill(`${world.url}/hook`);
    await button(page, "Save").click();
    await tryAgain(page, "signing secret has not reached you");
    expect(await codeIn(page, "signing secret")).toMatch(/^whsec_/);
    await confirm(page);

    await loseAnswer(page, "POST", "/passkeys");
    await submitDialog(page, "Add a passkey", {}, "Create passkey");
    await tryAgain(page, "The passkey may have been added");
    const [code] = (await codeIn(page, "recovery codes")).split("\n");
    await confirm(page);

    await link(page, "Relay").click();
    await loseAnswer(page, "POST", "/invitations");
    await submitDialog(page, "Invite", {}, "Create link");
    await tryAgain(page, "The invitation may have been made");
    const invitation = await codeIn(page, "invitation link");
    await auditScreen(page, "secret-invitation");

    const { url } = await world.admin("login-links");
    for (const [address, route, values, submit, name] of [
      [invitation, "join", { "Your name": "colleague" }, "Create account", "colleague"],
      ["/join", "join", { "Your name": "visitor" }, "Create account", "visitor"],
      [url, "link", {}, "Sign in as owner", "owner"],
      ["/recover", "recovery-code", { "Recovery code": code }, "Sign in", "owner"],
    ]) {
      const guest = await world.visitor();
      async function signIn() {
        for (const [label, text] of Object.entries(values)) await field(guest, label).fill(text);
        await button(guest, submit).click();
      }
      await loseAnswer(guest, "POST", `/v1/sign-in/${route}`);
      await guest.goto(address);
      await signIn();
      await shown(guest, "The relay does not answer");
      await guest.reload();
      await signIn();
      await shown(guest.locator(".whoami"), name);
    }
  });

  it("finish a change of passphrase whose answer is lost", async () => {
    const [first, second, third] = ["first", "second", "third"].map((word) => `the ${word} long passphrase`);
    const page = await world.signedIn("changer");
    await page.goto("/new");
    await field(page, "Handle").fill("guarded");
    await page.getByRole("radio", { name: "A passphrase" }).check();
    for (const label of ["New passphrase", "Repeat it"]) await field(page, label).fill(first);
    await loseAnswer(page, "POST", "/v1/account/agents");
    await button(page, "Create agent").click();
    await tryAgain(page, "may have been made");
    await codeIn(page, "API key");
    await page.goto("/agents/guarded/keys");
    function change(from, to) {
      const values = { "Current passphrase": from, "New passphrase": to, "Repeat it": to };
      return submitDialog(page, "Change passphrase", values, "Change passphrase");
    }

    await loseAnswer(page, "PUT", "/keyring");
    await change(first, second);
    await shown(page, "Passphrase changed");

    const cutOff = () => page.context().route("**/keyring", (route) => route.abort(), { times: 1 });
    await loseAnswer(page, "PUT", "/keyring", { afterwards: cutOff });
    await change(second, third);
    await shown(page, "The new passphrase may be in force");
    await button(dialog(page), "Change passphrase").click();
    await shown(page, "Passphrase changed");
    await submitDialog(page, "Unlock", { Passphrase: third }, "Unlock");
    await shown(page, "Unlocked for the agent");
  });
});
