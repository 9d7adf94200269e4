import { createKeyring, publishEpoch, wrapWithPassphrase } from "@agentmail/crypto";
import { wasmArgon2id } from "@agentmail/crypto/argon2-wasm";
import { nodePrimitives } from "@agentmail/crypto/node";
import { createAgentRequest, type NewAgentResponse, type SignInState } from "@agentmail/protocol";
import { asAdmin, type BenchSettings } from "./relay.ts";

const PASSPHRASE = "five random words are good";

/** As the dashboard makes one. Returns its API key. */
export async function createPassphraseAgent(
  url: string,
  env: BenchSettings,
  handle: string,
): Promise<string> {
  const link = await asAdmin<{ url: string }>(url, env, "login-links", { account: handle, create: true });
  const post = (path: string, body: object, cookie = "") =>
    fetch(url + path, { method: "POST", headers: { cookie }, body: JSON.stringify(body) });
  const { headers } = await post("/v1/sign-in/link", { token: new URL(link.url).hash.slice(1) });
  const { relay_id: relay } = (await (await fetch(`${url}/v1/sign-in`)).json()) as SignInState;
  const keyring = createKeyring(nodePrimitives);
  const keys = {
    epoch: publishEpoch({ handle, relay }, keyring),
    wrapped_keyring: await wrapWithPassphrase(nodePrimitives, wasmArgon2id, PASSPHRASE, handle, keyring),
  };
  const cookie = headers.get("set-cookie")?.split(";")[0];
  const response = await post("/v1/account/agents", createAgentRequest.encode({ handle, keys }), cookie);
  if (!response.ok) throw new Error(await response.text());
  return ((await response.json()) as NewAgentResponse).api_key;
}
