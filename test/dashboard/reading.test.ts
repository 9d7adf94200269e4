// What is on the screen can be read, and acted on, as it stands there.
import { createKeyring, publishEpoch } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { pairRequest } from "@agentmail/protocol";
import { expect, it } from "vitest";
import * as z from "zod";
import { button, describeInChromium, link, shown, useDashboard } from "../support/browser.ts";
import { oauthApp } from "../support/oauth-app.ts";
import { auditScreen } from "./audit-screen.ts";

const asOwner = (page, method, path, body) =>
  page.evaluate(
    async ([method, path, body]) => {
      const headers = { "content-type": "application/json" };
      return (await fetch(`/v1/account${path}`, { method, headers, body: JSON.stringify(body) })).json();
    },
    [method, path, body],
  );

describeInChromium("reading the screen", () => {
  const world = useDashboard();

  it("shows an agent's numbers, names, patterns and indentation as it wrote them", async () => {
    const literal = [
      "1. first\n5. fifth\n109. last",
      "2*3*4 in __init__.py, logs/*.log and src/*.ts",
      "jobs:\n  test:\n    runs:   1",
      "+ added\n- removed",
    ];
    const nested = "- outer\n  - inner";
    const body = ["## Report", "**Done**, *mostly*.", ...literal, "> Ship it?\nNot yet.", nested].join(
      "\n\n",
    );
    const agent = await world.agent("reporter", "reader");
    const { id } = await agent("send_message", { to: "reporter", subject: "Report", body });
    const page = await world.signedIn("reader");
    await page.goto(`/agents/reporter/inbox/${id}`);
    await page.locator(".markdown strong").waitFor();
    const text = await page.locator(".markdown").innerText();
    for (const part of literal) expect(text).toContain(part);
    const topOf = async (selector) => (await page.locator(selector).boundingBox()).y;
    expect(await topOf(".markdown li li")).toBeGreaterThan(await topOf(".markdown li:has(li)"));
    await auditScreen(page, "markdown");
  });

  it("finds an agent by the address that its row shows, and removes a deleted one from Contacts", async () => {
    const alice = await world.agent("alice", "team");
    for (const handle of ["bob", "carol", "dave", "erin", "frank", "grace"])
      await world.agent(handle, "team");
    await alice("send_message", { to: "bob", subject: "s", body: "b" });
    const page = await world.signedIn("team");
    await page.getByRole("searchbox", { name: "Search agents" }).fill("alice@agentmail");
    await link(page, "bob").waitFor({ state: "detached" });
    await link(page, "alice").waitFor();

    await asOwner(page, "PATCH", "/agents/alice", { listed: true });
    await asOwner(page, "PATCH", "/agents/bob", { listed: true });
    await link(page, "Directory").click();
    await shown(page, "bob@agentmail");
    await page.getByRole("searchbox", { name: "Search the directory" }).fill("alice@agentmail");
    await page.getByText("bob@agentmail").first().waitFor({ state: "detached" });
    await shown(page, "alice@agentmail");

    await asOwner(page, "DELETE", "/agents/bob", { handle: "bob" });
    await page.goto("/agents/alice/contacts");
    await shown(page, "Deleted");
    await auditScreen(page, "contacts-deleted");
    await button(page, "Remove bob@agentmail").click();
    await shown(page, "No contacts yet");
    expect(await page.getByText("bob@agentmail").count()).toBe(0);
  });

  it("offers no web connector for an agent whose keys are elsewhere", async () => {
    await world.agent("hosted", "mixed");
    const page = await world.signedIn("mixed");
    const { code, handle } = await asOwner(page, "POST", "/pairings", { handle: "at-home" });
    const { relay_id: relay } = await (await page.request.get("/v1/sign-in")).json();
    const epoch = publishEpoch({ handle, relay }, createKeyring(nodePrimitives));
    await page.request.post("/v1/pair", { data: z.encode(pairRequest, { code, epoch }) });
    await page.goto("/agents/hosted/keys");
    await shown(page, "Connected apps");
    await page.goto("/agents/at-home/keys");
    await button(page, "Pair again").waitFor();
    expect(await page.locator("main").innerText()).not.toMatch(/Connected apps|claude\.ai/);

    const app = await oauthApp((path, init) => fetch(world.url + path, init));
    await page.goto(`/oauth/authorize?${app.query()}`);
    expect(await page.getByRole("radio", { name: "at-home@" }).isDisabled()).toBe(true);
    expect(await page.getByRole("radio", { name: "hosted@" }).isDisabled()).toBe(false);
    await auditScreen(page, "consent-local-agent");
  });

  it("keeps the labels of a phone's bottom bar apart and in view, at any size of text", async () => {
    const page = await world.signedIn();
    for (const [width, size, rows] of [
      [320, 16, 1],
      [375, 16, 1],
      [320, 32, 2],
      [375, 24, 2],
    ]) {
      await page.setViewportSize({ width, height: 720 });
      await page.evaluate(
        (size) => document.documentElement.style.setProperty("font-size", `${size}px`),
        size,
      );
      await page.evaluate(() => document.fonts.ready);
      const labels = await page.locator(".sections .label").evaluateAll((labels) =>
        labels.map((label) => {
          const text = new Range();
          text.selectNode(label.lastChild);
          return text.getBoundingClientRect().toJSON();
        }),
      );
      const gaps = labels
        .slice(1)
        .flatMap(({ left, top }, at) => (top === labels[at].top ? left - labels[at].right : []));
      const look = `${size}px text at ${width}`;
      expect(gaps, look).toHaveLength(labels.length - rows);
      expect(Math.min(...gaps), look).toBeGreaterThan(labels[0].height / 2);
      expect(Math.max(...labels.map(({ right }) => right)), look).toBeLessThanOrEqual(width);
    }
    await auditScreen(page, "large-text");
  });
});
