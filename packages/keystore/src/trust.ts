// Whom a local agent believes: its pins, its aliases, and who may review its mail. The relay has no say in any of it.
import { type Pin, sameBytes } from "@agentmail/crypto";
import { base64Bytes, checkDomains, type Domains, MailError, pinNameOf } from "@agentmail/protocol";
import * as z from "zod";
import { readOwnFile, writeOwnFile } from "./files/own-files.ts";
import { withLock } from "./files/with-lock.ts";
import { missingFile, trustPath } from "./profile.ts";

/** As a list of pairs, because a handle may be the name of any object's member. */
const mapOf = <Value extends z.ZodType>(value: Value) =>
  z.codec(z.array(z.tuple([z.string(), value])), z.custom<Map<string, z.output<Value>>>(), {
    decode: (pairs) => new Map(pairs as [string, z.output<Value>][]),
    encode: (map) => [...map] as never,
  });

export const trustSchema = z.object({
  version: z.literal(1),
  pins: mapOf(
    z.object({ epoch: z.int(), keyId: base64Bytes, distrusted: z.array(z.int()).readonly().optional() }),
  ),
  /** Every domain that its relay has called its own. */
  own_domains: z.array(z.string()).optional(),
  aliases: mapOf(z.array(z.string())),
  /** The key to which it may seal mail that waits for approval. */
  review_key: base64Bytes.nullable(),
});
export type Trust = z.output<typeof trustSchema>;

export const writeTrust = (folder: string, trust: Trust) =>
  writeOwnFile(trustPath(folder), z.encode(trustSchema, trust));

export async function readTrust(folder: string): Promise<Trust> {
  const trust = await readOwnFile(trustPath(folder), trustSchema);
  if (trust) return trust;
  // An empty one in its place would take every key on trust again.
  throw missingFile(trustPath(folder));
}

export function changeTrust(folder: string, change: (trust: Trust) => void): Promise<void> {
  return withLock(trustPath(folder), async () => {
    const trust = await readTrust(folder);
    change(trust);
    await writeTrust(folder, trust);
  });
}

const samePin = (one?: Pin, other?: Pin) =>
  one && other ? sameBytes(one.keyId, other.keyId) : one === other;

/** Read afresh each time, so that a running server follows the command. */
export function localPins(folder: string) {
  type Move = { handle: string; from: Pin | undefined; to: Pin };
  let gathering: { moves: Move[]; saved: Promise<void> } | undefined;

  const save = (moves: Move[]) =>
    changeTrust(folder, ({ pins }) => {
      for (const { handle, from, to } of moves) {
        if (samePin(pins.get(handle), from)) pins.set(handle, to);
        else if (!samePin(pins.get(handle), to)) {
          throw new MailError(
            "UNAVAILABLE",
            `Another key of ${handle} was pinned during this call. Try again.`,
            1,
          );
        }
      }
    });

  return {
    async fetch(handles: readonly string[]): Promise<Map<string, Pin>> {
      const { pins } = await readTrust(folder);
      return new Map(
        handles.flatMap((handle) => {
          const pin = pins.get(pinNameOf(handle));
          return pin ? [[handle, pin]] : [];
        }),
      );
    },
    /** The moves of one page of mail share a write. */
    move(handle: string, from: Pin | undefined, to: Pin): Promise<void> {
      if (!gathering) {
        const moves: Move[] = [];
        const saved = Promise.resolve().then(() => {
          gathering = undefined;
          return save(moves);
        });
        gathering = { moves, saved };
      }
      gathering.moves.push({ handle: pinNameOf(handle), from, to });
      return gathering.saved;
    },
  };
}

export async function holdToDomains(folder: string, claimed: Domains): Promise<Domains> {
  const { pins, own_domains = [] } = await readTrust(folder);
  const { domains, learned } = checkDomains(claimed, [...pins.keys()], own_domains);
  if (learned)
    await changeTrust(folder, (trust) => {
      trust.own_domains = [...new Set([...(trust.own_domains ?? []), ...learned])];
    });
  return domains;
}
