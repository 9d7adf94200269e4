import { createKeyring, fingerprintOf, publishEpoch } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { MailError, pairingOffer, pairRequest, pairResponse } from "@agentmail/protocol";
import * as z from "zod";
import type { Protection } from "./guards.ts";
import { requireUnused, storeKeys } from "./local-keys.ts";
import { type Profile, profileFolder, saveProfile } from "./profile.ts";
import { refuse } from "./refuse.ts";
import { writeTrust } from "./trust.ts";

export interface PairingOrder {
  code: string;
  url: string;
  /** Default: the agent's handle. */
  profile?: string;
  /** The fingerprint of the lost keys, where the agent starts over. */
  replaces?: string;
  /** Asked only once the code is known to be good. */
  protection(): Promise<Protection>;
  post(path: string, body: object): Promise<unknown>;
}

function read<Schema extends z.ZodType>(schema: Schema, reply: unknown): z.output<Schema> {
  const parsed = schema.safeParse(reply);
  if (parsed.success) return parsed.data;
  throw new MailError("UNAVAILABLE", "The answer is not a relay's. Check the address.");
}

/** New keys vouch for those that they replace, so a relay that named its own could write as this agent. */
function requireNamed(lostKeyId: Uint8Array | undefined, named = ""): void {
  const offered = lostKeyId ? fingerprintOf(lostKeyId) : "";
  if (offered.replaceAll(" ", "") === named.toLowerCase().replace(/[\s:-]/g, "")) return;
  throw refuse(
    lostKeyId
      ? "The relay says that this agent had other keys, which the new ones would vouch for. If it did, give their fingerprint in --replaces. If it is a new agent, do not trust this relay."
      : "That code is for a new agent. Leave out --replaces.",
  );
}

/** Only public keys leave this machine. The private ones are safe on it before the code is spent. */
export async function pair({ code, url, profile: name, replaces: named, protection, post }: PairingOrder) {
  const {
    handle,
    relay_id: relay,
    send_policy,
    replaces,
  } = read(pairingOffer, await post("/v1/pair/preview", { code }));
  requireNamed(replaces?.key_id, named);
  const folder = profileFolder(name ?? handle);
  await requireUnused(folder);
  const keyring = createKeyring(nodePrimitives, (replaces?.epoch ?? 0) + 1);
  const { epoch, keyId } = keyring.current;
  const chosen = await protection();
  const discardKeys = await storeKeys(folder, keyring, chosen);

  try {
    await writeTrust(folder, {
      version: 1,
      pins: new Map([[handle, { epoch, keyId }]]),
      aliases: new Map(),
      review_key: null,
    });
    const request = z.encode(pairRequest, {
      code,
      epoch: publishEpoch({ handle, relay }, keyring, replaces?.key_id),
    });
    const { address, api_key } = read(pairResponse, await post("/v1/pair", request));
    if (!address.startsWith(`${handle}@`))
      throw refuse("The relay has paired another agent than it offered.");
    const profile: Profile = { folder, url, address, api_key };
    await saveProfile(profile);
    return { profile, fingerprint: fingerprintOf(keyId), sendPolicy: send_policy, protectedBy: chosen.kind };
  } catch (error) {
    await discardKeys();
    if (error instanceof MailError && error.code !== "UNAVAILABLE") throw error;
    throw new MailError(
      "UNAVAILABLE",
      `The pairing stopped: ${(error as Error).message} If the dashboard shows the agent all the same, use Pair again under its Keys.`,
    );
  }
}
