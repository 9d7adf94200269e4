// A local agent's keys, pins and aliases. No tool and no route changes them.
import { fingerprintOf, KeyHistory } from "@agentmail/crypto";
import { changeTrust, exportKeys, importKeys, loadKeys, readTrust, rotateKeys } from "@agentmail/keystore";
import { handleOf, holdsKeys, type Profile, profileName } from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import {
  agentNotFound,
  HUMAN,
  LIMITS,
  MailError,
  nameOf,
  parseAddress,
  parseAddressList,
  parseNewAlias,
  pinNameOf,
  quote,
  shownHandle,
} from "@agentmail/protocol";
import { Argument, type Command } from "commander";
import { askAbout, askOwnPassphrase, localMailbox, postOfficeCall } from "../../local/mailbox.ts";
import {
  askPassphrase,
  chooseProtection,
  PROTECTION_NAMES,
  type ProtectionOptions,
} from "../../local/secrets.ts";
import { findAgent } from "../../relay/access.ts";
import { printJson, printResult, printTable } from "../../terminal/print.ts";
import { agentCommandOf, type CommonOptions, dataCommand, withProtectionOptions } from "../kinds.ts";

const BACKUP_VARIABLE = "AGENTMAIL_BACKUP_PASSPHRASE";

async function pairedProfile(options: CommonOptions): Promise<Profile> {
  const { profile } = await findAgent(options.profile);
  if (profile && holdsKeys(profile)) return profile;
  throw refuse("That agent's keys are not on this machine. Name the --profile that agentmail pair made.");
}

async function show(options: CommonOptions): Promise<void> {
  const profile = await pairedProfile(options);
  const [{ protectedBy }, trust] = await Promise.all([loadKeys(profile.folder), readTrust(profile.folder)]);
  const all = [...trust.pins].map(([handle, { keyId }]) => ({
    handle: shownHandle(handle),
    fingerprint: fingerprintOf(keyId),
  }));
  const fingerprint = all.find(({ handle }) => handle === handleOf(profile))?.fingerprint;
  const pins = all.filter(({ handle }) => handle !== handleOf(profile));
  const aliases = [...trust.aliases].map(([name, members]) => ({ name, members }));
  const review = trust.review_key !== null;
  if (options.json)
    return printJson({
      address: profile.address,
      fingerprint,
      guarded_by: protectedBy,
      review,
      pins,
      aliases,
    });
  printTable([
    ["Agent", profile.address],
    ["Fingerprint", fingerprint ?? "?"],
    ["Protected by", PROTECTION_NAMES[protectedBy]],
    ["Review", review ? "on: the relay may read mail that it holds for approval" : "off"],
    ...pins.map((pin) => [`Pin ${pin.handle}`, pin.fingerprint]),
    ...aliases.map(({ name, members }) => [`Alias ${name}`, members.join(", ")]),
  ]);
}

const digitsOf = (fingerprint: string) => fingerprint.toLowerCase().replace(/[\s:-]/g, "");

/** Before first contact, or after a change that the old key did not sign. */
async function trust(address: string, groups: string[], options: CommonOptions): Promise<void> {
  const profile = await pairedProfile(options);
  const { domains, postOffice, primitives, relay, handle: own } = await localMailbox(profile, "never");
  const handle = parseAddress(address, domains, { remote: true });
  if (handle === own) throw refuse("That is this agent's own address. Name another.");
  if (handle === HUMAN)
    throw refuse("Your own keys are on the relay, so there is no fingerprint to compare. Name an agent.");
  const entry = (await postOffice.lookUp({ handles: [handle], afresh: true })).find(
    (found) => pinNameOf(found.handle) === handle,
  );
  if (!entry) throw agentNotFound(address);
  await changeTrust(profile.folder, ({ pins }) => {
    const pin = new KeyHistory(primitives, nameOf(entry.handle, relay), entry.epochs).accept(
      pins.get(handle),
    );
    if (!pin || digitsOf(fingerprintOf(pin.keyId)) !== digitsOf(groups.join(""))) {
      throw new MailError(
        "KEY_CHANGED",
        `The key that the relay gives for ${handle} has another fingerprint. Compare it again.`,
      );
    }
    pins.set(handle, pin);
  });
  printResult(options, { handle, pinned: true }, `Pinned that key for ${handle}.`);
}

async function alias(given: string, addresses: string[], options: CommonOptions & { remove?: boolean }) {
  const profile = await pairedProfile(options);
  const name = parseNewAlias(given);
  const members = options.remove
    ? []
    : parseAddressList(addresses.join(","), (await localMailbox(profile, "never")).domains);
  if (options.remove ? addresses.length > 0 : members.length === 0 || members.length > LIMITS.recipients) {
    throw refuse(`Give 1 to ${LIMITS.recipients} addresses, or none and --remove.`);
  }
  await changeTrust(profile.folder, ({ aliases }) => {
    if (!options.remove) aliases.set(name, members);
    else if (!aliases.delete(name))
      throw refuse(`There is no alias ${quote(name)}. agentmail keys show lists them.`);
  });
  printResult(
    options,
    { name, members },
    options.remove ? `Removed ${name}.` : `${name} now means ${members.join(", ")}.`,
  );
}

export async function allowReview(profile: Profile, allowed = true): Promise<void> {
  const key = allowed ? (await askAbout(profile)).review_key : null;
  await changeTrust(profile.folder, (stored) => {
    stored.review_key = key;
  });
}

async function review(state: "on" | "off", options: CommonOptions): Promise<void> {
  await allowReview(await pairedProfile(options), state === "on");
  const line =
    state === "on"
      ? "The relay can now read any message of this agent's that it says needs approval."
      : "The relay can read none of this agent's mail, so a message that needs approval is not sent.";
  printResult(options, { review: state === "on" }, line);
}

async function rotate(options: CommonOptions): Promise<void> {
  const profile = await pairedProfile(options);
  const { relay, postOffice, handle } = await localMailbox(profile, "never");
  const keyring = await rotateKeys(profile, {
    relay,
    passphrase:
      (await loadKeys(profile.folder)).protectedBy === "passphrase"
        ? await askOwnPassphrase(profile)
        : undefined,
    published: async () => (await postOffice.lookUp({ handles: [handle] }))[0]?.epochs.at(-1),
    publish: (epoch) => postOfficeCall(profile)("rotate_keys", { epoch }),
  });
  const fingerprint = fingerprintOf(keyring.current.keyId);
  printResult(
    options,
    { address: profile.address, fingerprint },
    `${profile.address} now has the fingerprint ${fingerprint}. The old key signed it, so its contacts follow by themselves.`,
    "Earlier backups lack the new key. Make another with agentmail keys export.",
  );
}

async function exportTo(path: string, options: CommonOptions): Promise<void> {
  const profile = await pairedProfile(options);
  const keys = await loadKeys(profile.folder);
  const keyring = await keys.open(
    keys.protectedBy === "passphrase" ? await askOwnPassphrase(profile) : undefined,
  );
  await exportKeys(
    profile,
    keyring,
    path,
    await askPassphrase(BACKUP_VARIABLE, "A passphrase for the backup", { isNew: true }),
  );
  printResult(
    options,
    { address: profile.address, path },
    `Wrote ${path}. With its passphrase, anyone can act as ${profile.address}.`,
  );
}

async function importFrom(path: string, options: CommonOptions & ProtectionOptions): Promise<void> {
  const { profile, fingerprint, protectedBy } = await importKeys(path, {
    profile: options.profile,
    passphrase: () => askPassphrase(BACKUP_VARIABLE, "The backup's passphrase"),
    protection: () => chooseProtection(options),
  });
  const result = {
    address: profile.address,
    fingerprint,
    profile: profileName(profile.folder),
    guarded_by: protectedBy,
  };
  printResult(
    options,
    result,
    `Restored ${result.address} as the profile ${result.profile}, with the fingerprint ${fingerprint}.`,
  );
}

export function storingKeys(parent: Command, usage: string, description: string): Command {
  return withProtectionOptions(dataCommand(parent, usage, description)).option(
    "--profile <name>",
    "the profile to make (default: named after the handle)",
  );
}

export default function declare(parent: Command): void {
  const keys = parent.command("keys").description("manage a paired agent's keys, pins and aliases");
  agentCommandOf(keys, "show", "print its fingerprint, pins and aliases").action(show);
  agentCommandOf(
    keys,
    "trust <address> <fingerprint...>",
    "pin an agent's key, if it has this fingerprint",
  ).action(trust);
  agentCommandOf(keys, "alias <name> [addresses...]", "set a name for one or several addresses")
    .option("--remove", "remove it")
    .action(alias);
  agentCommandOf(keys, "rotate", "start a new key pair, signed by the present one").action(rotate);
  agentCommandOf(keys, "review", "say whether the relay may read messages that wait for approval")
    .addArgument(new Argument("<state>").choices(["on", "off"]))
    .action(review);
  agentCommandOf(
    keys,
    "export <file>",
    "write a backup, under a passphrase or AGENTMAIL_BACKUP_PASSPHRASE",
  ).action(exportTo);
  storingKeys(keys, "import <file>", "restore a backup as a new profile").action(importFrom);
}
