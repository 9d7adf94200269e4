// Checks a mail account by reading alone. Its findings hold counts, and nothing of any message, event or file.
import { DAY, type Finding } from "@agentmail/protocol";
import type { MailAccount } from "../core/mail-account.ts";
import { mailSignInOf, signInsUsed } from "../core/sign-in/scopes.ts";
import { type MailProvider, ProviderError } from "../providers/mail-provider.ts";
import type { StoredAccount } from "../store/accounts.ts";
import type { BridgeProfile } from "../store/profile.ts";
import { storedSignIn } from "../store/sign-ins.ts";
import { withAccount } from "./with-provider.ts";

const FETCH_BYTES = 256 * 1024;
const CALENDAR_DAYS = 30;

type Checks = Record<string, () => Promise<string | Omit<Finding, "check">>>;

function mailChecks(provider: MailProvider, stored: StoredAccount): Checks {
  const newest = () => provider.list("INBOX", {}, { order: "newest", offset: 0, limit: 1 });
  return {
    async folders() {
      const paths = (await provider.folders()).map(({ path }) => path);
      const missing = new Set([...stored.watched, ...stored.indexed].filter((path) => !paths.includes(path)));
      if (missing.size === 0) return `Folders: ${paths.length}.`;
      return { status: "failed", message: `Watched or indexed, but gone: ${[...missing].join(", ")}.` };
    },
    list: async () => `Messages in INBOX: ${(await newest()).total}.`,
    async fetch() {
      for await (const { raw } of provider.fetch((await newest()).messages, FETCH_BYTES))
        return `Fetched ${raw.length} bytes of the newest message.`;
      return { status: "warning", message: "INBOX has no message to fetch." };
    },
    async delta() {
      const { restarted } = await provider.additions("INBOX", await provider.endOf("INBOX"), 1);
      return restarted
        ? {
            status: "warning",
            message: "The provider did not take its own new cursor, so INBOX would be read again.",
          }
        : "New mail in INBOX can be followed.";
    },
  };
}

function serviceChecks({ calendar, drive }: MailAccount): Checks {
  const checks: Checks = {};
  if (calendar) {
    checks.calendar = async () => {
      const { provider, zone } = calendar;
      const { sendsInvitations } = await provider.check();
      const { events, unreadable } = await provider.events(
        { from: Date.now(), to: Date.now() + CALENDAR_DAYS * DAY },
        zone,
      );
      const lines = [
        `Events in the next ${CALENDAR_DAYS} days: ${events.length}. Its zone is ${zone}.`,
        unreadable > 0 && `Events whose times cannot be worked out: ${unreadable}.`,
        !sendsInvitations && "Its server sends no invitations.",
      ];
      return { status: unreadable > 0 ? "warning" : "ok", message: lines.filter(Boolean).join(" ") };
    };
  }
  if (drive) {
    checks.drive = async () => {
      await drive.check();
      const { files, hasMore } = await drive.list(undefined, { offset: 0, limit: 10 });
      return `Files that the bridge has made: ${hasMore ? "more than " : ""}${files.length}.`;
    };
  }
  return checks;
}

async function runChecks(checks: Checks): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [check, run] of Object.entries(checks)) {
    try {
      const found = await run();
      findings.push({ check, ...(typeof found === "string" ? { status: "ok", message: found } : found) });
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      findings.push({ check, status: "failed", message: error.message });
    }
  }
  return findings;
}

export function examineAccount(profile: BridgeProfile, stored: StoredAccount): Promise<Finding[]> {
  // An access token that is still good would hide a sign-in that has lapsed, and a refusal may have passed.
  for (const kind of signInsUsed(stored))
    storedSignIn(profile.db, stored.id, kind).change(() => ({ access: undefined, refusal: undefined }));
  return withAccount(profile, stored, async (account) => {
    const { provider } = account;
    const signIn = await runChecks({
      async "sign-in"() {
        await provider.check();
        return `Signed in with ${mailSignInOf(stored) ? `the sign-in "${mailSignInOf(stored)}"` : "its password"}.`;
      },
    });
    const isIn = signIn.every(({ status }) => status === "ok");
    return [
      ...signIn,
      ...(await runChecks({ ...(isIn && mailChecks(provider, stored)), ...serviceChecks(account) })),
    ];
  });
}
