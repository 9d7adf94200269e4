import type { Settings } from "./settings.ts";

interface OwnLimits {
  quotaBytes: number | null;
  dailyLimit: number | null;
}

export function defaultLimits(settings: Settings, ofRelayOwner: boolean) {
  return ofRelayOwner
    ? { quotaBytes: settings.ownerQuotaBytes, dailyLimit: settings.ownerDailySendLimit }
    : { quotaBytes: settings.quotaBytes, dailyLimit: settings.dailySendLimit };
}

/** An agent's own limits, or else its account's defaults. The SQL function `deliver` chooses in the same way. */
export function limitsOf(settings: Settings, { ofRelayOwner }: { ofRelayOwner: boolean }, own: OwnLimits) {
  const usual = defaultLimits(settings, ofRelayOwner);
  return { quotaBytes: own.quotaBytes ?? usual.quotaBytes, dailyLimit: own.dailyLimit ?? usual.dailyLimit };
}
