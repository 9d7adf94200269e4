// All that is done with a passphrase or with the keys under it. It runs in the worker, and they stay there.
import {
  CryptoError,
  createKeyring,
  encodeKeyring,
  fingerprintOf,
  type Keyring,
  publishEpoch,
  rewrapStatement,
  rotateKeyring,
  sameBytes,
  unwrapWithPassphrase,
  wrapWithPassphrase,
} from "@agentmail/crypto";
import { wasmArgon2id } from "@agentmail/crypto/argon2-wasm";
import { noblePrimitives as primitives } from "@agentmail/crypto/noble";
import { browse, openFile, runTool, searchFolder, uploadFile } from "@agentmail/mailbox";
import {
  type BrowseQuery,
  type Domains,
  MailError,
  type MailSearch,
  newKeys,
  type OwnerTool,
  parseNewHandle,
  reading,
  rewrapRequest,
  type SignInState,
  storedKeyringResponse,
  unlockRequest,
} from "@agentmail/protocol";
import * as z from "zod";
import { account, agentPath, isInDoubt, request } from "../api/request.ts";
import { browserMailbox, type OpenKeys } from "./browser-mailbox.ts";

/** What an operation has as `this`. */
export interface Job {
  /** Tells the page how many bytes have passed. */
  report(bytes: number): void;
}

const PIECE_BYTES = 256 * 1024;

const openKeys = new Map<string, OpenKeys>();

const wrap = (passphrase: string, handle: string, keyring: Keyring) =>
  wrapWithPassphrase(primitives, wasmArgon2id, passphrase, handle, keyring);

const fetchRelayId = async () => (await request<SignInState>("GET", "/v1/sign-in")).relay_id;

async function fetchStored(handle: string) {
  return storedKeyringResponse.parse(await account("GET", agentPath(handle, "/keyring")));
}

async function unwrap(handle: string, passphrase: string) {
  const [stored, relay] = await Promise.all([fetchStored(handle), fetchRelayId()]);
  const clockOffset = stored.now - Date.now();
  try {
    const keyring = await unwrapWithPassphrase(
      primitives,
      wasmArgon2id,
      passphrase,
      handle,
      stored.wrapped_keyring,
    );
    return { keyring, relay, clockOffset, wrapped: stored.wrapped_keyring };
  } catch (error) {
    if (!(error instanceof CryptoError && error.code === "WRONG_PASSPHRASE")) throw error;
    throw new MailError("BAD_PASSPHRASE", "That is not this agent's passphrase. Try again.").about(
      "passphrase",
    );
  }
}

/** The wrapped keyring last sent for each agent, where it is not known whether the relay stored it. */
const unconfirmed = new Map<string, Uint8Array>();

async function isConfirmed(handle: string): Promise<boolean> {
  const sent = unconfirmed.get(handle);
  return sent !== undefined && sameBytes((await fetchStored(handle)).wrapped_keyring, sent);
}

/** If the answer is lost, it looks at what the relay now has. `doubt` is said if that does not settle it. */
async function store(handle: string, wrapped: Uint8Array, sending: Promise<unknown>, doubt: string) {
  try {
    await sending;
  } catch (error) {
    if (!isInDoubt(error)) throw error;
    unconfirmed.set(handle, wrapped);
    if (!(await isConfirmed(handle).catch(() => false)))
      throw new MailError("UNAVAILABLE", `The relay did not confirm the change. ${doubt}`);
  }
  unconfirmed.delete(handle);
}

async function rewrap(handle: string, passphrase: string, next: { passphrase: string; rotate: boolean }) {
  const old = await unwrap(handle, passphrase);
  const keyring = next.rotate ? rotateKeyring(primitives, old.keyring) : old.keyring;
  const wrapped = await wrap(next.passphrase, handle, keyring);
  const change = z.encode(rewrapRequest, {
    wrapped_keyring: wrapped,
    epoch: next.rotate ? publishEpoch({ handle, relay: old.relay }, keyring) : undefined,
    proof: old.keyring.current.signing.sign(rewrapStatement(primitives, old.wrapped, wrapped)),
  });
  const doubt = next.rotate
    ? "The key pair may have been rotated all the same. Rotating it again does no harm."
    : "The new passphrase may be in force all the same. Keep both, and try again to finish.";
  await store(handle, wrapped, account("PUT", agentPath(handle, "/keyring"), change), doubt);
}

async function freshKeys(handle: string, passphrase: string, lost?: { epoch: number; key_id: Uint8Array }) {
  const keyring = createKeyring(primitives, (lost?.epoch ?? 0) + 1);
  const epoch = publishEpoch({ handle, relay: await fetchRelayId() }, keyring, lost?.key_id);
  return { epoch, wrapped_keyring: await wrap(passphrase, handle, keyring) };
}

function mailboxOf(handle: string, domains: Domains) {
  const keys = openKeys.get(handle);
  if (keys) return browserMailbox(handle, domains, keys);
  throw new MailError("KEYCHAIN_LOCKED", "This agent's mail is closed. Enter its passphrase to open it.");
}

export const operations = {
  /** A new agent's public key and wrapped keyring, for the page to send. */
  firstKeys: async (handle: string, passphrase: string) =>
    z.encode(
      newKeys,
      await freshKeys(
        reading("handle", () => parseNewHandle(handle)),
        passphrase,
      ),
    ),

  /** For this tab only. Returns the fingerprint of the keys that it opened. */
  async open(handle: string, passphrase: string): Promise<string> {
    const keys = await unwrap(handle, passphrase);
    openKeys.set(handle, keys);
    return fingerprintOf(keys.keyring.current.keyId);
  },

  async close(handle: string): Promise<void> {
    openKeys.delete(handle);
  },

  /** Hands the keys, and not the passphrase, to the relay, so that the agent can use its mail. */
  async unlockOnRelay(handle: string, passphrase: string): Promise<void> {
    const keyring = encodeKeyring((await unwrap(handle, passphrase)).keyring);
    await account("POST", agentPath(handle, "/keyring/unlock"), z.encode(unlockRequest, { keyring }));
  },

  async changePassphrase(handle: string, passphrase: string, next: string): Promise<void> {
    // An unanswered change may have gone through, and then the old passphrase opens nothing.
    const isDone = (await isConfirmed(handle)) && (await unwrap(handle, next).catch(() => null));
    if (isDone) unconfirmed.delete(handle);
    else await rewrap(handle, passphrase, { passphrase: next, rotate: false });
  },

  rotate: (handle: string, passphrase: string) => rewrap(handle, passphrase, { passphrase, rotate: true }),

  async startOver(handle: string, passphrase: string): Promise<void> {
    const keys = await freshKeys(handle, passphrase, await fetchStored(handle));
    const sending = account("POST", agentPath(handle, "/keyring/restart"), z.encode(newKeys, keys));
    const doubt =
      "Its mail may have been deleted and the new passphrase set all the same. Try again to finish.";
    await store(handle, keys.wrapped_keyring, sending, doubt);
  },

  browse: async (handle: string, domains: Domains, query: BrowseQuery) =>
    browse(mailboxOf(handle, domains), query),

  search: async (handle: string, domains: Domains, search: MailSearch) =>
    searchFolder(mailboxOf(handle, domains), search),

  async upload(
    this: Job,
    handle: string,
    domains: Domains,
    name: string,
    contentType: string,
    bytes: Uint8Array,
  ) {
    const { report } = this;
    function* pieces() {
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        report(at);
        yield bytes.subarray(at, at + PIECE_BYTES);
      }
    }
    return uploadFile(mailboxOf(handle, domains), { name, contentType, size: bytes.length }, pieces());
  },

  async download(this: Job, handle: string, domains: Domains, id: string, name: string): Promise<Blob> {
    const pieces: BlobPart[] = [];
    let received = 0;
    for await (const piece of (await openFile(mailboxOf(handle, domains), id, name)).read()) {
      pieces.push(piece as Uint8Array<ArrayBuffer>);
      received += piece.length;
      this.report(received);
    }
    return new Blob(pieces);
  },

  runTool: async (handle: string, domains: Domains, name: OwnerTool, args: object) =>
    runTool(mailboxOf(handle, domains), name, args),
};

export type Operations = typeof operations;
