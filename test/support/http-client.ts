// Running relays, as any program sees them. With several addresses, each request goes to the next.
import { encodeKeyring } from "@agentmail/crypto";
import { newKeys, unlockRequest } from "@agentmail/protocol";
import * as z from "zod";
import { makePassphraseKeys } from "./test-relay.ts";
import { visitorOf } from "./visitor.ts";

let made = 0;

export function httpClient(urls, adminToken) {
  let turn = 0;
  const request = (path, init) => fetch(`${urls[turn++ % urls.length]}${path}`, init);
  const admin = visitorOf(request, { headers: { authorization: `Bearer ${adminToken}` } });

  function agentWith(apiKey, handle) {
    async function call(tool, args = {}) {
      const init = { method: "POST", headers: { "x-api-key": apiKey }, body: JSON.stringify(args) };
      const { result, error } = await (await request(`/v1/tools/${tool}`, init)).json();
      return result ?? { error };
    }
    const send = (to, more) =>
      call("send_message", { to: to.handle ?? to, subject: "A subject", body: "A body", ...more });
    return { apiKey, handle, call, send };
  }

  return {
    request,
    admin,
    agentWith,
    async agent(name, account) {
      const handle = `${name}-${++made}`;
      return agentWith(
        (await admin.ok("POST", "/v1/admin/agents", { handle, account: account ?? handle })).api_key,
        handle,
      );
    },
    async person(account) {
      const visitor = visitorOf(request);
      const { url } = await admin.ok("POST", "/v1/admin/login-links", { account, create: true });
      await visitor.ok("POST", "/v1/sign-in/link", { token: new URL(url).hash.slice(1) });
      visitor.guardedAgent = async (name, passphrase) => {
        const handle = `${name}-${++made}`;
        const { relay_id: id } = await visitor.ok("GET", "/v1/sign-in");
        const { keyring, epoch, wrappedKeyring } = await makePassphraseKeys({ id }, handle, passphrase);
        const keys = z.encode(newKeys, { epoch, wrapped_keyring: wrappedKeyring });
        const { api_key } = await visitor.ok("POST", "/agents", { handle, keys });
        return {
          ...agentWith(api_key, handle),
          unlocking: z.encode(unlockRequest, { keyring: encodeKeyring(keyring) }),
        };
      };
      return visitor;
    },
  };
}
