import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import {
  ADMIN_TOKEN,
  button,
  codeIn,
  describeInChromium,
  errorBeside,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { agentmail } from "../support/built-relay.ts";

describeInChromium("signing in", () => {
  const world = useDashboard();
  const signedInAs = (page, name) => page.getByRole("banner").getByText(name, { exact: true }).waitFor();

  it("takes the admin token, then a passkey, and a recovery code when that is lost", async () => {
    const page = await world.visitor();
    await page.goto("/");
    await field(page, "Admin token").fill(ADMIN_TOKEN);
    await button(page, "Become the owner").click();
    await button(page, "Add a passkey").click();
    for (const choice of ["Your phone", "A security key", "A password manager"]) await shown(page, choice);
    await button(page, "Create passkey").click();
    const codes = (await codeIn(page, "recovery codes")).split("\n");
    for (const key of ["Enter", "Escape", "Escape"]) await page.keyboard.press(key);
    const [file] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
    expect(readFileSync(await file.path(), "utf8")).toContain(codes.join("\n"));
    await button(page, "I have saved them").click();
    expect(await page.evaluate(() => document.cookie)).toBe("");

    await button(page, "Sign out").click();
    await button(page, "Sign in with a passkey").click();
    await signedInAs(page, "owner");
    await button(page, "Sign out").click();

    await page.devtools.send("WebAuthn.clearCredentials", page.authenticator);
    await button(page, "Sign in with a passkey").click();
    await shown(page, "found no passkey");
    await link(page, "Use a recovery code").click();
    await field(page, "Recovery code").fill("not a code");
    await button(page, "Sign in").click();
    expect(await errorBeside(field(page, "Recovery code"))).toContain("mistyped");
    await field(page, "Recovery code").fill(codes[0]);
    await button(page, "Sign in").click();
    await shown(page, "7 codes left");
    await submitDialog(page, "Add a passkey", { Name: "replacement" }, "Create passkey");
    await button(page, "Remove replacement").waitFor();
  });

  it("works with the link that the command prints, and says where passkeys work", async () => {
    const { stdout } = await agentmail(["login-link", "--account", "by command", "--create"], {
      DATA_DIR: world.env.DATA_DIR,
    });
    const elsewhere = world.url.replace("localhost", "127.0.0.1");
    world.allowedOrigins.push(elsewhere);
    const page = await world.visitor();
    await page.goto(`${/http\S+/.exec(stdout)[0].replace(world.url, elsewhere)}.`);
    await button(page, "Sign in as by command").click();
    await button(page, "Add a passkey").click();
    expect(await page.getByText("Passkeys work only at").getByRole("link").getAttribute("href")).toBe(
      world.url,
    );
  });

  it("lets the owner invite a colleague, limit their agent and suspend them", async () => {
    const owner = await world.signedIn();
    await link(owner, "Relay").click();
    await submitDialog(owner, "Invite", { "Who it is for": "a colleague" }, "Create link");
    const guest = await world.visitor();
    await guest.goto(await codeIn(owner, "invitation link"));
    await field(guest, "Your name").fill("owner");
    await button(guest, "Create account").click();
    expect(await errorBeside(field(guest, "Your name"))).toContain("taken");
    await field(guest, "Your name").fill("colleague");
    await button(guest, "Create account").click();
    await signedInAs(guest, "colleague");
    expect(await link(guest, "Relay").count()).toBe(0);

    await world.agent("colleagues-agent", "colleague");
    await owner.reload();
    await button(owner, "Limits of colleague").click();
    const limits = { "Messages a day": "7", "Mailbox size": "1,000" };
    await submitDialog(owner, "Edit limits of colleagues-agent@agentmail", limits, "Save limits");
    expect(await errorBeside(field(owner, "Mailbox size"))).toContain("thousands");
    await field(owner, "Mailbox size").fill("0,5");
    await button(owner, "Save limits").click();
    await shown(owner, "Own limits");
    await shown(guest, "0 B of 512 KiB");
    await shown(guest, "0 of 7");

    await owner.keyboard.press("Escape");
    await submitDialog(owner, "Suspend colleague", {}, "Suspend account");
    await shown(guest, "This account is suspended");
    await submitDialog(owner, "Restore colleague", {}, "Restore account");
    await guest.getByText("This account is suspended").waitFor({ state: "detached" });
  });
});
