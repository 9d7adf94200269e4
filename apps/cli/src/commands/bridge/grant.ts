import {
  announce,
  type BridgeProfile,
  canSend,
  checkOwnAddress,
  chooseAccount,
  findGrant,
  fingerprintOfBridge,
  type Grantee,
  grant,
  identifyAgent,
  pairingOf,
  pinBridgeFor,
  requireConnected,
  type StoredAccount,
  withdraw,
} from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { isHandle, MailError, quote, TOOLSETS, type Toolset } from "@agentmail/protocol";
import { type Command, Option } from "commander";
import { awaitRelay } from "../../relay/wake.ts";
import { printAside, printResult } from "../../terminal/print.ts";
import { bridgeCommandOf, type CommonOptions } from "../kinds.ts";
import { disclosureFor } from "./disclosure.ts";
import { openBridge } from "./open.ts";

export interface GrantFlags {
  toolsets?: string;
  only?: string;
  wholeAccount?: boolean;
  fingerprint?: string[];
}

export interface GrantOrder {
  toolsets?: Toolset[];
  /** The agent's own address. Null lifts that limit, and without either it stays as it is. */
  address?: string | null;
  fingerprint?: string;
}

/** Only agents of the paired account can be granted, so a domain says nothing. */
export function parseAgent(text: string): string {
  const handle = text.trim().toLowerCase().replace(/^@/, "").replace(/@.*/, "");
  if (isHandle(handle)) return handle;
  throw new MailError(
    "AGENT_NOT_FOUND",
    `${quote(text)} is no agent's handle. The dashboard lists your agents.`,
  );
}

function parseToolsets(text: string): Toolset[] {
  return (text.toLowerCase().match(/[^\s,]+/g) ?? [""]).map((name) => {
    const toolset = TOOLSETS.find((known) => known === name);
    if (toolset) return toolset;
    throw refuse(
      `--toolsets has ${quote(name)}. Name any of ${TOOLSETS.join(", ")}, with commas between them.`,
    );
  });
}

export function readGrantFlags({ toolsets: names, only, wholeAccount, fingerprint }: GrantFlags): GrantOrder {
  const toolsets = names === undefined ? undefined : parseToolsets(names);
  const address = only?.trim();
  if (address !== undefined) checkOwnAddress(address, toolsets);
  return { toolsets, address: wholeAccount ? null : address, fingerprint: fingerprint?.join(" ") };
}

export const trustCommand = (bridge: BridgeProfile) =>
  `agentmail keys trust ${pairingOf(bridge).handle} ${fingerprintOfBridge(bridge)}`;

/** A local agent takes no bridge, and no review of its mail, on the relay's word. */
async function stepsForLocal(bridge: BridgeProfile, { keys: { handle }, custody }: Grantee) {
  const profiles = await pinBridgeFor(bridge, handle);
  const review =
    "Its mail to other agents may now need approval, for which the relay has to read it. To agree, run";
  const steps =
    profiles.length === 0 && custody === "local"
      ? [
          `${handle} uses only a bridge whose key it has pinned. On its machine, run: ${trustCommand(bridge)}`,
          `${review} there: agentmail keys review on`,
        ]
      : profiles.flatMap(({ name, allowsReview }) =>
          allowsReview ? [] : `${review}: agentmail keys review on --profile ${name}`,
        );
  return { pinnedIn: profiles.map(({ name }) => name), steps };
}

export async function carryOutGrant(
  bridge: BridgeProfile,
  grantee: Grantee,
  account: StoredAccount,
  order: GrantOrder = {},
) {
  const { keys, custody, fingerprint } = grantee;
  const agent = keys.handle;
  const held = findGrant(bridge, agent, account);
  const { address = held?.address ?? null } = order;
  const toolsets = grant(bridge, grantee, account, order.toolsets ?? held?.toolsets ?? [], address);
  const { pinnedIn, steps } = await stepsForLocal(bridge, grantee);
  const cannotSend = toolsets.includes("send") && !canSend(account);
  const warnings = [
    ...(cannotSend ? [`${account.address} has no SMTP server, so nothing can be sent from it.`] : []),
    ...(await announce(bridge)),
    ...steps,
  ];
  return {
    result: {
      agent,
      account: account.address,
      address,
      toolsets,
      custody,
      fingerprint,
      pinned_in: pinnedIn,
      warnings,
    },
    lines: [
      `Granted ${account.address} to ${agent}${address ? `, only as ${address}` : ""}: ${toolsets.join(", ")}. Its client lists the new tools when it next connects.`,
      ...pinnedIn.map((name) => `Pinned the bridge's key in the profile ${name}.`),
      ...warnings,
    ],
  };
}

export async function grantFromFlags(
  bridge: BridgeProfile,
  agent: string,
  account: StoredAccount,
  order: GrantOrder,
) {
  requireConnected(bridge.folder, account, order.toolsets);
  await awaitRelay(pairingOf(bridge).url);
  const grantee = await identifyAgent(bridge, agent, order.fingerprint);
  for (const line of disclosureFor(grantee)) printAside(line);
  return carryOutGrant(bridge, grantee, account, order);
}

async function grantCommand(
  given: string,
  options: CommonOptions & GrantFlags & { account?: string; remove?: boolean },
): Promise<void> {
  const [agent, order] = [parseAgent(given), readGrantFlags(options)];
  const bridge = await openBridge(options);
  if (!options.remove) {
    const { result, lines } = await grantFromFlags(
      bridge,
      agent,
      chooseAccount(bridge, options.account),
      order,
    );
    return printResult(options, result, ...lines);
  }
  const account = options.account === undefined ? undefined : chooseAccount(bridge, options.account);
  withdraw(bridge, agent, account);
  const warnings = await announce(bridge);
  printResult(
    options,
    { agent, account: account?.address ?? null, removed: true, warnings },
    `${agent} can no longer use ${account?.address ?? "any mail account"}. What was delivered stays in its inbox.`,
    ...warnings,
  );
}

export function withGrantOptions(command: Command): Command {
  return command
    .option(
      "--toolsets <names>",
      "of read, draft, send, organize, knowledge, calendar and drive, with commas (default: those it has, or read)",
    )
    .option(
      "--only <address>",
      "limit it to the mail to and from this address, such as me+signup@example.com",
    )
    .addOption(new Option("--whole-account", "lift that limit").conflicts("only"))
    .option("--fingerprint <groups...>", "grant only if the agent's key has this fingerprint");
}

export default function declare(parent: Command): void {
  withGrantOptions(bridgeCommandOf(parent, "grant <agent>", "let an agent use a mail account"))
    .option("--account <address>", "which one, if there are several")
    .addOption(
      new Option("--remove", "withdraw it, or without --account all").conflicts([
        "toolsets",
        "fingerprint",
        "only",
        "wholeAccount",
      ]),
    )
    .action(grantCommand);
}
