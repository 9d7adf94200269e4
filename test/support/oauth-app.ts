// An OAuth client by hand, for the cases that an SDK would not get wrong.
import { createHash, randomBytes } from "node:crypto";

export const CALLBACK = "https://app.example/callback?keep=1";

const present = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
const withStatus = async (response) => ({ status: response.status, ...(await response.json()) });

export async function oauthApp(request, metadata = {}) {
  const body = JSON.stringify({ client_name: "An app", redirect_uris: [CALLBACK], ...metadata });
  const registration = metadata.client_id
    ? metadata
    : await withStatus(await request("/oauth/register", { method: "POST", body }));
  const { client_id } = registration;
  const code_verifier = randomBytes(32).toString("base64url");
  const code_challenge = createHash("sha256").update(code_verifier).digest("base64url");

  const app = {
    registration,
    query: (more) =>
      String(
        present({
          client_id,
          redirect_uri: CALLBACK,
          response_type: "code",
          code_challenge,
          code_challenge_method: "S256",
          state: "a b&c",
          ...more,
        }),
      ),
    post: async (path, fields, headers) =>
      withStatus(
        await request(`/oauth/${path}`, { method: "POST", headers, body: present({ client_id, ...fields }) }),
      ),
    /** The parameters that the browser would bring back. */
    async consent(person, agent, more, scope) {
      const { redirect } = await person.ok("POST", "/oauth/decide", {
        request: app.query(more),
        handle: agent?.handle,
        scope,
      });
      return Object.fromEntries(new URL(redirect).searchParams);
    },
    redeem: (code, more, headers) =>
      app.post(
        "token",
        { grant_type: "authorization_code", code, code_verifier, redirect_uri: CALLBACK, ...more },
        headers,
      ),
    connect: async (person, agent, scope) => app.redeem((await app.consent(person, agent, {}, scope)).code),
    refresh: ({ refresh_token }, more) =>
      app.post("token", { grant_type: "refresh_token", refresh_token, ...more }),
    /** A tool's result, or the HTTP status of a refusal. */
    async call({ access_token }, name = "whois", args = {}) {
      const response = await request("/mcp", {
        method: "POST",
        headers: { authorization: `Bearer ${access_token}`, "content-type": "application/json" },
        body: JSON.stringify({
          jsonrpc: "2.0",
          id: 1,
          method: "tools/call",
          params: { name, arguments: args },
        }),
      });
      return response.ok
        ? JSON.parse((await response.json()).result.content[0].text).result
        : response.status;
    },
  };
  return app;
}
