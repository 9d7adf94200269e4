// OpenID Connect against oidc-provider, a certified provider library, on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { afterAll, expect, it } from "vitest";
import {
  button,
  codeIn,
  describeInChromium,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";
import { oauthApp } from "../support/oauth-app.ts";
import { freePort } from "../support/postgres-server.ts";
import { auditScreen } from "./audit-screen.ts";

const CLIENT = { client_id: "relay", client_secret: "a secret: with + and %" };

/** Its own sign-in page is one link for each user, and one that declines. */
async function startProvider(relayUrl) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const provider = new Provider(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [`${relayUrl}/v1/sign-in/provider/callback`] }],
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: ["a key for the tests"] },
    claims: { openid: ["sub"], email: ["email"], profile: [] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    ttl: Object.fromEntries(
      ["AccessToken", "Grant", "IdToken", "Interaction", "Session"].map((kind) => [kind, 600]),
    ),
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, email: `${sub}@example.com` }) }),
  });
  const serveProtocol = provider.callback();
  server.on("request", async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, issuer);
    if (!pathname.startsWith("/interaction/")) return serveProtocol(request, response);
    const accountId = searchParams.get("user");
    if (!accountId) {
      const links = ["first", "second", "third", "nobody"].map(
        (user) => `<a href="?user=${user}">${user}</a>`,
      );
      return response.writeHead(200, { "content-type": "text/html" }).end(links.join(" "));
    }
    if (accountId === "nobody")
      return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid email profile");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return { issuer, server };
}

function useProvider(settings) {
  const world = useDashboard({
    async env() {
      const PORT = String(await freePort());
      const { issuer, server } = await startProvider(`http://localhost:${PORT}`);
      world.provider = server;
      world.allowedOrigins.push(issuer);
      const client = { OIDC_CLIENT_ID: CLIENT.client_id, OIDC_CLIENT_SECRET: CLIENT.client_secret };
      return { PORT, OIDC_ISSUER: issuer, OIDC_NAME: "Example ID", ...client, ...settings };
    },
  });
  afterAll(() => world.provider.close());
  world.arriveAs = async (user, from = "/?member") => {
    const page = await world.visitor();
    await page.goto(from);
    await button(page, "Continue with Example ID").click();
    await link(page, user).click();
    await page.waitForURL(({ origin }) => origin === world.url);
    return page;
  };
  return world;
}

const accountOf = async (page) =>
  (await (await page.request.get("/v1/sign-in")).json()).account?.name ?? null;

describeInChromium("OpenID Connect, by invitation", () => {
  const world = useProvider();

  it("lets in only an identity that is linked or invited", async () => {
    const unknown = await world.arriveAs("first");
    await shown(unknown, "No account here is linked");
    expect(await accountOf(unknown)).toBeNull();
    await shown(await world.arriveAs("nobody"), "cancelled at the provider");

    const owner = await world.signedIn();
    await link(owner, "Account").click();
    await button(owner, "Link Example ID").click();
    await link(owner, "first").click();
    await button(owner, "Unlink first@example.com").waitFor();
    expect(await accountOf(await world.arriveAs("first"))).toBe("owner");

    await link(owner, "Relay").click();
    await submitDialog(owner, "Invite", {}, "Create link");
    const guest = await world.arriveAs("nobody", await codeIn(owner, "invitation link"));
    await shown(guest, "cancelled at the provider");
    await shown(guest, "You are invited");
    await auditScreen(guest, "invitation-cancelled");
    await button(guest, "Continue with Example ID").click();
    await link(guest, "second").click();
    await link(guest, "Account").click();
    expect(await accountOf(guest)).toBe("second@example.com");

    await button(guest, "Unlink second@example.com").click();
    await shown(guest, "last way to sign in");
    await button(guest, "Cancel").click();
    await button(guest, "Sign out").click();
    await button(guest, "Continue with Example ID").waitFor();
    expect(await accountOf(await world.arriveAs("second"))).toBe("second@example.com");
  });
});

describeInChromium("OpenID Connect, with open sign-up", () => {
  const world = useProvider({ SIGNUP: "open" });

  it("comes back to an app's request after a cancelled try", async () => {
    const app = await oauthApp((path, init) => fetch(world.url + path, init));
    const page = await world.arriveAs("nobody", `/oauth/authorize?${app.query()}`);
    await shown(page, "cancelled at the provider");
    await button(page, "Continue with Example ID").click();
    await link(page, "first").click();
    await shown(page, "asks to act as one of your agents");
    expect(new URL(page.url()).search).toBe(`?${app.query()}`);
  });

  it("makes an account, and takes the provider's answer only in the browser that asked", async () => {
    const page = await world.arriveAs("third");
    expect(await accountOf(page)).toBe("third@example.com");

    const answer = page.requests.map((request) => request.url()).find((url) => url.includes("/callback?"));
    const other = await world.visitor();
    await other.goto(answer);
    await shown(other, "began in another browser");
    await button(other, "Continue with Example ID").click();
    await link(other, "third").waitFor();
    await other.goto(answer);
    await shown(other, "could not be used");
    expect(await accountOf(other)).toBeNull();
    expect(world.takeFaults()).toEqual(["oidc.failed"]);
  });
});
