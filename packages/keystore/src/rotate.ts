// A local agent's next key pair. It is on the disk before the relay hears of it, so no mail is sealed to a key that is lost.
import {
  decodeKeyring,
  encodeKeyring,
  type Keyring,
  keyIdOf,
  type PublicEpoch,
  publishEpoch,
  rotateKeyring,
  sameBytes,
} from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { LIMITS, MailError } from "@agentmail/protocol";
import * as z from "zod";
import { writeOwnFile } from "./files/own-files.ts";
import { withLock } from "./files/with-lock.ts";
import { readLocker } from "./local-keys.ts";
import { lockerSchema, relock, unlock } from "./locker.ts";
import { handleOf, keysPath, type Profile } from "./profile.ts";
import { refuse } from "./refuse.ts";
import { changeTrust } from "./trust.ts";

interface Rotation {
  /** Its id. */
  relay: string;
  passphrase?: string;
  /** The agent's newest key, as the relay has it. */
  published(): Promise<PublicEpoch | undefined>;
  publish(epoch: PublicEpoch): Promise<unknown>;
}

/** Where an earlier run stopped before the relay had the new key, this one finishes it. */
export function rotateKeys(
  profile: Profile,
  { relay, passphrase, published, publish }: Rotation,
): Promise<Keyring> {
  const { folder } = profile;
  const handle = handleOf(profile);
  return withLock(keysPath(folder), async () => {
    const locker = await readLocker(folder);
    let keyring = decodeKeyring(nodePrimitives, await unlock(locker, passphrase));
    const latest = await published();
    const isLatest = (at: number) => {
      const identity = keyring.identities.at(at);
      return latest && identity && sameBytes(identity.keyId, keyIdOf(nodePrimitives, latest));
    };
    if (isLatest(-1)) {
      if (keyring.current.epoch >= LIMITS.keyEpochs)
        throw refuse(
          `This agent has had ${LIMITS.keyEpochs} key pairs, which is the limit. Make a new agent instead.`,
        );
      keyring = rotateKeyring(nodePrimitives, keyring);
      await writeOwnFile(
        keysPath(folder),
        z.encode(lockerSchema, await relock(locker, encodeKeyring(keyring), passphrase)),
      );
    } else if (!isLatest(-2)) {
      throw new MailError(
        "KEY_CHANGED",
        "The relay has a key for this agent that this machine lacks. If it was rotated on another machine, export the keys there and import them here.",
      );
    }
    await publish(publishEpoch({ handle, relay }, keyring)).catch((error: Error) => {
      throw new MailError(
        "UNAVAILABLE",
        `The new key is saved here, but the relay may not have it: ${error.message} The agent cannot send until it does, so run this again.`,
      );
    });
    const { epoch, keyId } = keyring.current;
    await changeTrust(folder, ({ pins }) => void pins.set(handle, { ...pins.get(handle), epoch, keyId }));
    return keyring;
  });
}
