// From nothing to a client that can use the owner's e-mail. Each step is saved as it ends.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type AccountChanges,
  type BridgeProfile,
  canSend,
  checkGiven,
  findGrant,
  identifyAgent,
  isRunning,
  listAccounts,
  type StoredAccount,
} from "@agentmail/bridge/admin";
import { handleOf } from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import type { Toolset } from "@agentmail/protocol";
import { CLIENT_NAMES, type ClientName } from "../../connect/client-names.ts";
import { CLIENTS } from "../../connect/clients.ts";
import { connect } from "../../connect/connect.ts";
import { ASSETS } from "../../process/assets.ts";
import { keepHeapLean } from "../../process/lean-heap.ts";
import { stopSignal } from "../../process/stop-signal.ts";
import { localAccess, namesRelay, operatorAccess } from "../../relay/access.ts";
import { canAsk } from "../../terminal/print.ts";
import { begin, chooseOne, end, tell } from "../../terminal/prompts.ts";
import { type AccountFlags, readAccountFlags } from "../bridge/account-flags.ts";
import { ON_ONE_MACHINE } from "../bridge/disclosure.ts";
import { carryOutGrant } from "../bridge/grant.ts";
import { findPaired } from "../bridge/pairing.ts";
import { accountStep } from "../bridge/wizard/account-step.ts";
import { runOwnBridge, setOwnBridge } from "../operator/own-bridge.ts";
import { pairHere, requireSameRelay } from "./pair-here.ts";

export interface SetupFlags extends AccountFlags {
  client?: ClientName;
  handle?: string;
  wake?: boolean;
  keyFile?: string;
  address?: string;
}

const START_LOOKS = 40;
const LOOK_MS = 250;

const POWERS: { label: string; toolsets: Toolset[] }[] = [
  {
    label: "Read, draft and organize, and send with my approval",
    toolsets: ["read", "draft", "send", "organize"],
  },
  { label: "Read, and write drafts that I send myself", toolsets: ["read", "draft"] },
  { label: "Only read", toolsets: ["read"] },
];

const askClient = async () =>
  (await chooseOne(
    "Which client should get a mailbox?",
    CLIENT_NAMES.map((value) => ({ value, label: CLIENTS[value].title })),
  )) as ClientName;

async function grantTo(bridge: BridgeProfile, agent: string, account: StoredAccount): Promise<void> {
  if (findGrant(bridge, agent, account)) return;
  const grantee = await identifyAgent(bridge, agent, undefined);
  const powers = POWERS.filter(({ toolsets }) => canSend(account) || !toolsets.includes("send"));
  const label = await chooseOne(
    `What may ${agent} do with ${account.address}?`,
    powers.map(({ label: value }) => ({ value })),
  );
  const { toolsets } = powers.find((power) => power.label === label) ?? {};
  const { lines } = await carryOutGrant(bridge, grantee, account, { toolsets });
  tell("Granted", [
    ...lines,
    "Its mail to an agent that is not yet a contact now waits for your approval too.",
  ]);
}

async function configure(flags: SetupFlags, client: ClientName, changes: AccountChanges) {
  const relay = await operatorAccess();
  const paired = await findPaired({});
  requireSameRelay(paired, relay);
  const { result, lines } = await connect(client, { handle: flags.handle, wake: flags.wake });
  tell("Client", lines);
  const bridge = await pairHere(relay, paired, flags.keyFile);
  const [known] = flags.address === undefined ? listAccounts(bridge.db) : [];
  const account = known ?? (await accountStep(bridge, flags.address?.trim(), changes, true));
  await grantTo(bridge, handleOf(result), account);
  await setOwnBridge(bridge.folder);
  return { folder: bridge.folder, approvals: `${relay.publicUrl}/approvals` };
}

async function startsSoon(folder: string): Promise<boolean> {
  for (let looks = 0; looks < START_LOOKS; looks++) {
    if (await isRunning(folder)) return true;
    await sleep(LOOK_MS);
  }
  return false;
}

async function startRelay() {
  keepHeapLean();
  const { serve } = await import("@agentmail/relay/node");
  return serve(process.env, ASSETS, { audience: "log", say: (line) => tell(line, []) });
}

export async function setup(flags: SetupFlags): Promise<void> {
  if (!canAsk())
    throw refuse(
      "This asks questions, so it needs a terminal. In a script, use agentmail connect and agentmail bridge setup.",
    );
  const isRelayRunning = (await localAccess()) !== undefined;
  if (namesRelay() && !isRelayRunning)
    throw refuse(
      "AGENTMAIL_URL names a relay that does not run from this machine's data folder. Unset it, or use agentmail connect and agentmail bridge setup.",
    );
  const changes = await readAccountFlags(flags);
  checkGiven(flags.address?.trim(), changes);
  begin("Set up AgentMail on this machine");
  tell("Before you start", ON_ONE_MACHINE);
  const client = flags.client ?? (await askClient());

  const own = isRelayRunning ? undefined : await startRelay();
  try {
    const { folder, approvals } = await configure(flags, client, changes);
    tell("Next", [
      `Start ${CLIENTS[client].title} again, and ask it to read and answer your e-mail.`,
      `Approve what it writes at ${approvals}`,
    ]);
    if (!own) {
      const hasStarted = await startsSoon(folder);
      return end(
        hasStarted
          ? "The bridge is running. From now on, agentmail serve starts it with the relay."
          : "The running relay has not started the bridge. Start agentmail serve again, and it runs both.",
      );
    }
    end("Keep this running. Later, agentmail serve starts it again, or agentmail service at every login.");
    await runOwnBridge(stopSignal());
  } finally {
    await own?.stop();
  }
}
