import { CryptoError, type Keyring, wrappedUnder } from "@agentmail/crypto";
import {
  type Database,
  deleteVaultRow,
  evenWhenFull,
  findVaultRow,
  holdCurrentKeyId,
  listVaultRows,
  putVaultRow,
  replaceVaultRow,
  sweepVault,
  transactEvenWhenFull,
  type VaultRow,
} from "@agentmail/db";
import { unlessWriteRefused } from "@agentmail/mailbox";
import { isUnexpired, unexpired } from "@agentmail/protocol";
import type { RelayParts } from "../../platform/relay.ts";
import type { Vault, VaultEntry, VaultSlot } from "../../platform/vault.ts";
import { unwrapStored, wrapForStorage, wrapUnder } from "./encryption-keys.ts";

/** So that a busy agent's calls are not each a write. Its keys may lock this much early. */
const RENEWAL_STEP_MS = 10_000;
const REWRAP_BATCH = 50;

/** Bound into the wrapping, so that a row whose agent or time is altered opens no more. */
const ownerOf = ({ handle, lockGeneration, locksAt }: Omit<VaultRow, "wrapped">) =>
  `vault ${handle} ${lockGeneration} ${locksAt}`;

function openRow(parts: RelayParts, row: VaultRow): Keyring | undefined {
  try {
    return unwrapStored(parts, ownerOf(row), row.wrapped);
  } catch (error) {
    if (error instanceof CryptoError) return undefined;
    throw error;
  }
}

/** The vault that all relays on a database share. */
export function databaseVault(parts: RelayParts): Vault {
  const { db, settings, clock } = parts;

  async function renewedRow(tx: Database, { handle, lockGeneration }: VaultSlot, keyring: Keyring) {
    const row = { handle, lockGeneration, locksAt: clock() + settings.vaultTtlMs };
    return { ...row, wrapped: await wrapForStorage(parts, tx, ownerOf(row), keyring) };
  }

  async function peek(slot: VaultSlot): Promise<(VaultEntry & { row: VaultRow }) | undefined> {
    const row = await findVaultRow(db, slot.handle);
    if (
      row?.lockGeneration !== slot.lockGeneration ||
      !isUnexpired(row.locksAt, clock(), settings.vaultTtlMs)
    )
      return undefined;
    const keyring = openRow(parts, row);
    return keyring && { keyring, locksAt: row.locksAt, row };
  }

  return {
    peek,
    keep: (slot, keyring) =>
      transactEvenWhenFull(db, async (tx) => {
        const row = await renewedRow(tx, slot, keyring);
        await putVaultRow(tx, row);
        return { keyring, locksAt: row.locksAt };
      }),
    async use(slot) {
      const entry = await peek(slot);
      if (entry && clock() + settings.vaultTtlMs - entry.locksAt >= RENEWAL_STEP_MS) {
        await db
          .transaction(async (tx) =>
            replaceVaultRow(tx, entry.row, await renewedRow(tx, slot, entry.keyring)),
          )
          .catch(unlessWriteRefused(parts.log, "vault_renewal", undefined));
      }
      return entry?.keyring;
    },
    forget: (handle) => deleteVaultRow(db, handle),
    sweep: () => evenWhenFull(db, (on) => sweepVault(on, unexpired(clock(), settings.vaultTtlMs))),
  };
}

/** Moves the unlocked keyrings to the current ENCRYPTION_KEY, so that they stay unlocked when the old one goes. */
export async function rewrapVault(parts: RelayParts): Promise<void> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: VaultRow[] = await listVaultRows(parts.db, after, REWRAP_BATCH);
    await parts.db.transaction(async (tx) => {
      const keyId = await holdCurrentKeyId(tx);
      for (const row of rows) {
        const keyring = openRow(parts, row);
        if (!keyring || wrappedUnder(row.wrapped) === keyId) continue;
        await replaceVaultRow(tx, row, { ...row, wrapped: wrapUnder(parts, keyId, ownerOf(row), keyring) });
      }
    });
    after = rows[REWRAP_BATCH - 1]?.handle;
  }
}
