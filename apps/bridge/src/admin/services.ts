// Connects a calendar and Drive to a mail account of any kind, and repairs its sign-ins.
import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";
import { mailSignInOf, signInsUsed } from "../core/sign-in/scopes.ts";
import type { Guide, SignInOptions } from "../core/sign-in/vendor.ts";
import { lacks, type StoredAccount } from "../store/accounts.ts";
import { configure } from "../store/audit-log.ts";
import { listGrants, saveGrant } from "../store/grants.ts";
import { type BridgeProfile, bridgeCommand } from "../store/profile.ts";
import type { CalendarSettings } from "../store/services.ts";
import { listSignIns, type SignIn, type SignInKind } from "../store/sign-ins.ts";
import { chooseAccount } from "./accounts.ts";
import { type CaldavChanges, chooseCaldav } from "./caldav.ts";
import { type ClientChanges, carryOutSignIns, planSignIns, vendorOf } from "./sign-ins.ts";
import { isRenewed, saveOptions, withTrial } from "./trial.ts";
import { machineZone, parseZone } from "./zones.ts";

/** What is not given stays as it is, and null takes it away. */
export interface ServiceChanges extends ClientChanges {
  calendar?: CalendarSettings["kind"] | null;
  zone?: string;
  caldav?: CaldavChanges;
  drive?: boolean;
}

type Services = Pick<StoredAccount, "calendar" | "drive">;
type GuideFor = (options: SignInOptions) => Guide;

/** Tries what is new, and all that rests on a new sign-in. Gives the calendar's own zone. */
function tryServices(
  profile: BridgeProfile,
  stored: StoredAccount,
  services: Services,
  signIns: SignIn[],
  isNew: Record<keyof Services, boolean>,
) {
  const options = { ...stored, ...services, signIns };
  return withTrial(profile, stored.address, options, async ({ provider, calendar, drive }) => {
    if (isRenewed(options, mailSignInOf(options))) await provider.check();
    if (isNew.drive || isRenewed(options, "google")) await drive?.check();
    const isTried = isNew.calendar || isRenewed(options, options.calendar?.kind);
    return isTried ? (await calendar?.provider.check())?.zone : undefined;
  });
}

/** A sign-in takes minutes, so the account is read again, and another command's change is kept. */
function save(
  profile: BridgeProfile,
  { id, address }: StoredAccount,
  action: string,
  services: Services,
  signIns: SignIn[],
) {
  const detail = {
    ...{ calendar: services.calendar?.kind, drive: services.drive },
    signed_in: signIns.map(({ kind }) => kind),
  };
  const { db } = profile;
  configure(db, { action, account: address, detail }, () => {
    const options = { ...chooseAccount(profile, String(id)), ...services, signIns };
    saveOptions(db, address, options);
    // Or whatever is connected next would be granted unasked.
    for (const grant of listGrants(db).filter(({ account }) => account === id))
      saveGrant(db, { ...grant, toolsets: grant.toolsets.filter((toolset) => !lacks(options, toolset)) });
  });
  return chooseAccount(profile, address);
}

/** Google's one sign-in serves both, so the one that is not named would move unseen, with its grants. */
function requireBothNamed(stored: Services, changes: ServiceChanges, held: SignIn[]): void {
  const user = held.find(({ kind }) => kind === "google")?.user;
  if (!user || user.toLowerCase() === (changes.signInAs ?? user).toLowerCase()) return;
  const [what, flag] = changes.drive ? ["calendar", "--calendar google"] : ["Drive", "--drive"];
  const isLeftOut = changes.drive
    ? changes.calendar === undefined && stored.calendar?.kind === "google"
    : changes.calendar === "google" && changes.drive === undefined && stored.drive;
  if (isLeftOut)
    throw refuse(
      `The ${what} is that of ${user}, and a mail account has one sign-in at Google. To move both to ${changes.signInAs}, add ${flag}.`,
    );
}

/** Nothing is saved unless all that changes answers. */
export async function connectServices(
  profile: BridgeProfile,
  stored: StoredAccount,
  changes: ServiceChanges,
  guideFor: GuideFor,
): Promise<StoredAccount> {
  const { id, address, calendar: old } = stored;
  const kind = changes.calendar === undefined ? old?.kind : changes.calendar;
  const { drive = stored.drive, caldav } = changes;
  if (changes.zone !== undefined && !kind)
    throw refuse("--zone is the calendar's. Connect one with --calendar KIND.");
  if (caldav && kind !== "caldav") throw refuse("The flags for CalDAV go with --calendar caldav.");
  const zone =
    changes.zone === undefined ? (old?.kind === kind ? old?.zone : undefined) : parseZone(changes.zone);

  const uses = { provider: stored.provider, calendar: kind ? { kind } : undefined, drive };
  const named = signInsUsed({ calendar: changes.calendar ? uses.calendar : undefined, drive: changes.drive });
  const held = listSignIns(profile.db, id);
  const planned = planSignIns({ address, uses, held }, named, changes);
  requireBothNamed(stored, changes, held);
  const isNew = { calendar: Boolean(changes.calendar ?? caldav), drive: changes.drive === true };
  async function placeOfCalendar() {
    if (!kind || !isNew.calendar) return kind ? old : undefined;
    return kind === "caldav"
      ? chooseCaldav(address, caldav ?? {}, old?.kind === kind ? old : undefined)
      : { kind };
  }
  const place = await placeOfCalendar();
  const signIns = await carryOutSignIns(planned, guideFor);

  const inZone = (zone: string) => ({ calendar: place && { ...place, zone }, drive: drive || undefined });
  const ownZone = await tryServices(profile, stored, inZone("UTC"), signIns, isNew);
  const services = inZone(zone ?? ownZone ?? (place ? machineZone() : "UTC"));
  const changed = {
    ...([changes.calendar, changes.zone, caldav].some((each) => each !== undefined) && {
      calendar: services.calendar,
    }),
    ...(changes.drive !== undefined && { drive: services.drive }),
  };
  return save(profile, stored, "connect", changed, signIns);
}

/** With no `wanted`, each that the account has. What does not rest on them is not asked, so it may be broken too. */
export async function signInAgain(
  profile: BridgeProfile,
  stored: StoredAccount,
  wanted: SignInKind | undefined,
  changes: ClientChanges,
  guideFor: GuideFor,
): Promise<SignInKind[]> {
  const { id, address } = stored;
  const used = signInsUsed(stored);
  const kinds = used.filter((kind) => kind === (wanted ?? kind));
  if (used.length === 0)
    throw refuse(
      `${address} has no sign-in at Microsoft or Google. A new password goes to: ${bridgeCommand(profile.folder, "accounts add", address, "--password-stdin")}`,
    );
  if (kinds.length === 0)
    throw refuse(`${address} has no sign-in ${quote(wanted ?? "")}. It has: ${used.join(", ")}.`);
  const anew = Object.fromEntries(kinds.map(vendorOf).map((vendor) => [vendor, changes[vendor] ?? {}]));
  const held = listSignIns(profile.db, id);
  const signIns = await carryOutSignIns(
    planSignIns({ address, uses: stored, held }, kinds, { ...changes, ...anew }),
    guideFor,
  );
  await tryServices(profile, stored, {}, signIns, { calendar: false, drive: false });
  save(profile, stored, "sign_in", {}, signIns);
  return kinds;
}
