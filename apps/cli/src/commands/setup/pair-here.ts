import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { type BridgeProfile, listRelayAgents, pairingOf, previewPairing } from "@agentmail/bridge/admin";
import { hasSystemKeyring, type Protection } from "@agentmail/keystore";
import { refuse } from "@agentmail/keystore/refuse";
import { type LoginLinkResponse, MailError } from "@agentmail/protocol";
import type { RelayAccess } from "../../relay/access.ts";
import { confirmInBrowser } from "../../relay/confirm.ts";
import { request } from "../../relay/request.ts";
import { tell } from "../../terminal/prompts.ts";
import { defaultKeyFile, describeOffer, pairStep } from "../bridge/pairing.ts";

async function protectionOf(keyFile = process.env.AGENTMAIL_KEY_FILE?.trim()): Promise<Protection> {
  if (!keyFile && (await hasSystemKeyring())) return { kind: "system" };
  return { kind: "key_file", path: keyFile || defaultKeyFile() };
}

/** False once the owner has revoked it. */
const isStillPaired = (bridge: BridgeProfile) =>
  listRelayAgents(bridge).then(
    () => true,
    (error) => {
      if (error instanceof MailError && error.code === "UNAUTHORIZED") return false;
      throw error;
    },
  );

export function requireSameRelay(paired: BridgeProfile | undefined, { publicUrl }: RelayAccess): void {
  if (!paired || pairingOf(paired).origin === publicUrl) return;
  throw refuse(
    `The bridge in ${paired.folder} belongs to ${pairingOf(paired).origin}, and this relay is ${publicUrl}. Use agentmail connect and agentmail bridge setup.`,
  );
}

/** Pairs the default bridge with the relay on this machine, unless it is paired already. */
export async function pairHere(relay: RelayAccess, paired: BridgeProfile | undefined, keyFile?: string) {
  if (paired && (await isStillPaired(paired))) return paired;
  const { publicUrl: url } = relay;
  const code = randomBytes(16).toString("hex").toUpperCase();
  await confirmInBrowser({
    publicUrl: url,
    signInLink: (await request<LoginLinkResponse>(relay, "/v1/admin/login-links", {})).url,
    secret: code,
    asked: { kind: "bridge", name: hostname().slice(0, 60) || "This machine" },
    use: () => previewPairing(url, code),
  });
  const { bridge, lines } = await pairStep({}, paired, {
    url,
    code,
    review: async (offer) => tell("Passkeys", describeOffer(offer)),
    protection: () => protectionOf(keyFile),
  });
  tell("Bridge", lines.slice(0, 1));
  return bridge;
}
