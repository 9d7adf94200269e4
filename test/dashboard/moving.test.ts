import { once } from "node:events";
import { request as forward } from "node:http";
import { createServer } from "node:https";
import { expect, it, onTestFinished } from "vitest";
import {
  button,
  describeInChromium,
  field,
  link,
  shown,
  submitDialog,
  TEST_DOMAIN,
  useDashboard,
} from "../support/browser.ts";
import { agentmail, startRelay } from "../support/built-relay.ts";
import { selfSignedFor } from "../support/certificate.ts";

/** What stands before a relay on a real domain. Returns its address. */
async function startTlsProxy(port) {
  const proxy = createServer(await selfSignedFor(TEST_DOMAIN), (request, response) => {
    const { url: path, method, headers } = request;
    const onward = forward({ host: "127.0.0.1", port, path, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => proxy.close());
  return `https://${TEST_DOMAIN}:${proxy.address().port}`;
}

describeInChromium("a move from localhost to a real domain", () => {
  const world = useDashboard({ env: { STORAGE_BUDGET_BYTES: "1000000" } });

  it("gives the owner a new passkey, and an old thread can still be answered", async () => {
    const [, peer] = [await world.agent("settler"), await world.agent("old-friend", "friend")];
    const { id } = await peer("send_message", {
      to: "settler@agentmail",
      subject: "Before the move",
      body: "Well?",
    });
    const page = await world.signedIn();
    await shown(page, "Shorten READ_TTL_DAYS from 60 to 45");
    await submitDialog(page, "Add a passkey", { Name: "at localhost" }, "Create passkey");
    await button(page, "I have saved them").click();
    await page.goto("about:blank");

    const PORT = new URL(world.url).port;
    const PUBLIC_URL = await startTlsProxy(PORT);
    world.allowedOrigins.push(PUBLIC_URL);
    await world.relay.stop();
    world.relay = await startRelay({
      ...world.env,
      PORT,
      PUBLIC_URL,
      RELAY_DOMAIN: "example.test",
      TRUSTED_PROXIES: "1",
    });
    const command = async (name) => (await agentmail([name], { DATA_DIR: world.env.DATA_DIR })).stdout;
    expect(await command("doctor")).toContain(`The owner has no passkey for ${TEST_DOMAIN}`);

    await page.goto(PUBLIC_URL);
    await button(page, "Sign in with a passkey").click();
    await shown(page, "found no passkey");
    await page.goto(/https\S+/.exec(await command("login-link"))[0]);
    await button(page, "Sign in as owner").click();
    await submitDialog(page, "Add a passkey", { Name: "at the domain" }, "Create passkey");
    await page.getByText("You have no passkey yet").waitFor({ state: "detached" });
    await button(page, "Sign out").click();
    await button(page, "Sign in with a passkey").click();
    await link(page, "Account").click();
    await shown(page, "Works only at localhost");
    expect(await page.context().cookies(PUBLIC_URL)).toMatchObject([
      { secure: true, httpOnly: true, sameSite: "Strict" },
    ]);

    await page.goto(`${PUBLIC_URL}/agents/settler/inbox/${id}`);
    expect(await field(page, "To").inputValue()).toBe("old-friend@example.test");
    await field(page, "Your reply").fill("Answered after the move");
    await button(page, "Send reply").click();
    await page.getByRole("article").getByText("Answered after the move").waitFor();
    const answer = { to: "settler@agentmail", subject: "By the old address", body: "Thanks", thread_id: id };
    expect((await peer("send_message", answer)).to).toBe("settler@example.test");
    expect(
      (await peer("get_thread", { thread_id: id })).messages.map(({ signature_valid }) => signature_valid),
    ).toEqual([true, true, true]);
  });
});
