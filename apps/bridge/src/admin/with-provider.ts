import type { MailAccount } from "../core/mail-account.ts";
import { ProviderError } from "../providers/mail-provider.ts";
import { providerRefusal } from "../providers/refusal.ts";
import type { StoredAccount } from "../store/accounts.ts";
import type { BridgeProfile } from "../store/profile.ts";

export function asRefusal(error: unknown): never {
  throw error instanceof ProviderError ? providerRefusal(error) : error;
}

/** For one command: the connections end with the work, and a provider's refusal becomes a catalogued error. */
export async function withProviders<Account extends { close(): Promise<void> }, Result>(
  account: Account,
  work: (account: Account) => Promise<Result>,
): Promise<Result> {
  try {
    return await work(account).catch(asRefusal);
  } finally {
    await account.close();
  }
}

/** The providers and the masker are loaded only now: they take longer than most commands do. */
export async function withAccount<Result>(
  profile: BridgeProfile,
  stored: StoredAccount,
  work: (account: MailAccount) => Promise<Result>,
): Promise<Result> {
  const { openAccount } = await import("../core/mail-account.ts");
  return withProviders(openAccount(profile, stored), work);
}
