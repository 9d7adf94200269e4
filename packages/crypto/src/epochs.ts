import { concat, label, sameBytes } from "./bytes.ts";
import { ByteWriter } from "./encoding.ts";
import { keyIdOf, type PublicKeys } from "./fingerprint.ts";
import type { Keyring } from "./keyring.ts";
import { encodeName, type Name } from "./party.ts";
import { HASH_BYTES, KEY_BYTES, type Primitives } from "./primitives.ts";

const EPOCH_VERSION = 2;
const NO_PREVIOUS_KEY: Uint8Array = new Uint8Array(HASH_BYTES);

/** An epoch's public keys, linked to the epoch before in both directions. */
export interface PublicEpoch extends PublicKeys {
  /** Of what is signed. Version 1 names no relay. */
  version: 1 | 2;
  epoch: number;
  /**
   * By this epoch's key. Anyone can sign a real key as their "successor", so an older key is believed only
   * on the word of the newer one.
   */
  selfSignature: Uint8Array;
  /** By the previous epoch's key; null in the first epoch, and where that key was lost. */
  succession: Uint8Array | null;
}

export interface Pin {
  epoch: number;
  keyId: Uint8Array;
  /** Earlier epochs that the owner passed over in accepting a changed key. */
  distrusted?: readonly number[];
}

type Purpose = "epoch-self" | "epoch-succession";

function statement(
  purpose: Purpose,
  { handle, relay }: Name,
  keys: Omit<PublicEpoch, "selfSignature" | "succession">,
  previousKeyId = NO_PREVIOUS_KEY,
) {
  const name = encodeName({ handle, relay: keys.version === 1 ? null : relay });
  const fields = new ByteWriter()
    .uint(keys.epoch, 4)
    .bytes(previousKeyId, HASH_BYTES)
    .bytes(keys.encPub, KEY_BYTES)
    .bytes(keys.signPub, KEY_BYTES)
    .finish();
  return concat(label(purpose, keys.version), name, fields);
}

/** What the directory publishes for the keyring's current epoch. `lostKeyId` is the key that it starts over from. */
export function publishEpoch(name: Name, keyring: Keyring, lostKeyId?: Uint8Array): PublicEpoch {
  const { epoch, encPub, signPub, signing } = keyring.current;
  const previous = keyring.identities.at(-2);
  const keys = { version: EPOCH_VERSION, epoch, encPub, signPub } as const;
  const signed = (purpose: Purpose) => statement(purpose, name, keys, previous?.keyId ?? lostKeyId);
  return {
    ...keys,
    selfSignature: signing.sign(signed("epoch-self")),
    succession: previous?.signing.sign(signed("epoch-succession")) ?? null,
  };
}

/** An agent's epochs as an untrusted directory lists them, oldest first, and what can be proved of them. */
export class KeyHistory {
  private readonly primitives: Primitives;
  private readonly name: Name;
  private readonly epochs: readonly (PublicEpoch & Pin)[];

  constructor(primitives: Primitives, name: Name, epochs: readonly PublicEpoch[]) {
    this.primitives = primitives;
    this.name = name;
    this.epochs = epochs.map((epoch) => ({ ...epoch, keyId: keyIdOf(primitives, epoch) }));
  }

  get latest(): (PublicEpoch & Pin) | undefined {
    return this.epochs.at(-1);
  }

  find(keyId: Uint8Array): (PublicEpoch & Pin) | undefined {
    return this.epochs[this.indexOf(keyId)];
  }

  /**
   * The pin to hold after using the key `keyId`, or null if that key can't be trusted. With no pin yet, any
   * key that claims the name is trusted. A pin moves forward along signed successions, and never back.
   */
  trust(pin: Pin | undefined, keyId: Uint8Array): Pin | null {
    const wantedAt = this.indexOf(keyId);
    const wanted = this.epochs[wantedAt];
    if (!wanted || pin?.distrusted?.includes(wanted.epoch)) return null;
    const moved = { ...pin, epoch: wanted.epoch, keyId: wanted.keyId };
    if (!pin) return this.claimsItsPlace(wantedAt) ? moved : null;

    const pinnedAt = this.indexOf(pin.keyId);
    if (pinnedAt < 0) return null;
    for (let at = pinnedAt + 1; at <= wantedAt; at++) {
      if (!this.isSignedSuccessor(at) || !this.claimsItsPlace(at)) return null;
    }
    for (let at = pinnedAt; at > wantedAt; at--) {
      if (!this.claimsItsPlace(at)) return null;
    }
    if (wantedAt <= pinnedAt) return pin;
    return wanted.epoch > pin.epoch ? moved : null;
  }

  /**
   * The pin to hold once the owner accepts the latest key. Keys that came after the old pin, and lead neither from
   * it nor to the new one, may be an impostor's, and must not be believed for being older.
   */
  accept(pin: Pin | undefined): Pin | null {
    const accepted = this.latest && this.trust(undefined, this.latest.keyId);
    if (!accepted || !pin) return accepted ?? null;
    const passedOver = this.epochs.filter(
      ({ epoch, keyId }) =>
        epoch > pin.epoch && !this.trust(pin, keyId) && !this.trust({ epoch, keyId }, accepted.keyId),
    );
    return { ...accepted, distrusted: [...(pin.distrusted ?? []), ...passedOver.map(({ epoch }) => epoch)] };
  }

  private indexOf(keyId: Uint8Array): number {
    return this.epochs.findIndex((epoch) => sameBytes(epoch.keyId, keyId));
  }

  private claimsItsPlace(at: number): boolean {
    return this.vouches(this.epochs[at], "epoch-self", at, this.epochs[at]?.selfSignature);
  }

  private isSignedSuccessor(at: number): boolean {
    return this.vouches(this.epochs[at - 1], "epoch-succession", at, this.epochs[at]?.succession);
  }

  private vouches(
    signer: PublicKeys | undefined,
    purpose: Purpose,
    at: number,
    signature?: Uint8Array | null,
  ) {
    const subject = this.epochs[at];
    if (!signer || !subject || !signature) return false;
    if (subject.encPub.length !== KEY_BYTES || subject.signPub.length !== KEY_BYTES) return false;
    const signed = statement(purpose, this.name, subject, this.epochs[at - 1]?.keyId);
    return this.primitives.verify(signer.signPub, signed, signature);
  }
}
