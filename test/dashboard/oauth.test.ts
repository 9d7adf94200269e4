// The official SDKs' OAuth clients, with a person at the consent page.
import * as sdk2 from "@modelcontextprotocol/client";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, it, onTestFinished } from "vitest";
import {
  button,
  describeInChromium,
  dialogClosed,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { oauthApp } from "../support/oauth-app.ts";
import { startReceiver } from "../support/receiver.ts";
import { auditScreen } from "./audit-screen.ts";

const SDKS = { 1: { Client, StreamableHTTPClientTransport, UnauthorizedError }, 2: sdk2 };

function memoryProvider(redirectUrl) {
  const held = {};
  const keeping = (name) => (value) => void Object.assign(held, { [name]: value });
  return {
    held,
    redirectUrl,
    clientMetadata: {
      client_name: "Test <b>client</b>",
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    state: () => "some state",
    ...{ clientInformation: () => held.client, saveClientInformation: keeping("client") },
    ...{ tokens: () => held.tokens, saveTokens: keeping("tokens") },
    ...{ codeVerifier: () => held.verifier, saveCodeVerifier: keeping("verifier") },
    ...{ discoveryState: () => held.discovery, saveDiscoveryState: keeping("discovery") },
    invalidateCredentials: () => keeping("tokens")(undefined),
    redirectToAuthorization: keeping("url"),
  };
}

describeInChromium("OAuth", () => {
  const world = useDashboard();

  async function startCallback() {
    const callback = await startReceiver((response) => response.end("Connected"));
    world.allowedOrigins.push(callback.url);
    return `${callback.url}/callback`;
  }

  it.each([1, 2])(
    "takes SDK %i from discovery through sign-in and consent to a refresh and a revocation",
    async (version) => {
      const { Client, StreamableHTTPClientTransport, UnauthorizedError } = SDKS[version];
      const [account, handle] = [`person ${version}`, `chosen-${version}`];
      const byKey = await world.agent(handle, account);
      await world.agent(`other-${version}`, account, { display_name: "Code reviewer" });
      const authProvider = memoryProvider(await startCallback());
      const transport = () =>
        new StreamableHTTPClientTransport(new URL(`${world.url}/mcp`), { authProvider });
      const newClient = () =>
        new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
      const first = transport();
      await expect(newClient().connect(first)).rejects.toThrow(UnauthorizedError);
      expect(authProvider.held.url.searchParams.get("resource")).toBe(`${world.url}/mcp`);

      const page = await world.visitor();
      await page.goto(authProvider.held.url.href);
      await shown(page, "Sign in with a passkey");
      await page.goto((await world.admin("login-links", { account, create: true })).url);
      await page.getByRole("button", { name: "Sign in as" }).click();
      await shown(page, "Test <b>client</b>");
      await button(page, "Allow").click();
      await shown(page, "Choose an agent first");
      await page.getByRole("radio", { name: handle }).check();
      if (version === 1) await auditScreen(page, "consent");
      await page.getByRole("radio", { name: handle }).check();
      await button(page, "Allow").click();
      await page.waitForURL(/\/callback\?/);
      const answer = new URL(page.url()).searchParams;
      expect(answer.get("state")).toBe("some state");
      await first.finishAuth(version === 1 ? answer.get("code") : answer);

      const client = newClient();
      await client.connect(transport());
      onTestFinished(() => client.close());
      const whoAmI = async () =>
        JSON.parse((await client.callTool({ name: "whois" })).content[0].text).result.handle;
      expect(await whoAmI()).toBe(handle);
      const { refresh_token } = authProvider.held.tokens;
      authProvider.held.tokens.access_token = `am_at_${"x".repeat(43)}`;
      expect(await whoAmI()).toBe(handle);
      expect(authProvider.held.tokens.refresh_token).not.toBe(refresh_token);

      await page.goto(`/agents/${handle}/keys`);
      await button(page, "Revoke Test <b>client</b>").waitFor();
      if (version === 1) await auditScreen(page, "connected-apps");
      await submitDialog(page, "Revoke Test <b>client</b>", {}, "Revoke access");
      await dialogClosed(page);
      await expect(whoAmI()).rejects.toThrow(UnauthorizedError);
      expect((await byKey("whois")).handle).toBe(handle);
    },
  );

  it("tells a pop-up's opener of a denial, and shows a bad request without leaving", async () => {
    const redirect_uri = await startCallback();
    const app = await oauthApp((path, init) => fetch(world.url + path, init), {
      redirect_uris: [redirect_uri],
    });
    const page = await world.signedIn("denier");
    await page.goto(`/oauth/authorize?${app.query()}`);
    await shown(page, "not registered");
    await auditScreen(page, "consent-refused");

    await page.goto(redirect_uri);
    const url = `${world.url}/oauth/authorize?${app.query({ redirect_uri })}`;
    const [popup] = await Promise.all([
      page.waitForEvent("popup"),
      page.evaluate((address) => void open(address), url),
    ]);
    await shown(popup, "No agents yet");
    await button(popup, "Deny").click();
    await popup.waitForURL(/error=access_denied/);
    expect(await popup.evaluate(() => opener !== null)).toBe(true);
  });
});
