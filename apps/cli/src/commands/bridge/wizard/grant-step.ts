import {
  type BridgeProfile,
  chooseAccount,
  findGrant,
  identifyAgent,
  lacks,
  listAccounts,
  listRelayAgents,
  pairingOf,
  requireConnected,
  type StoredAccount,
} from "@agentmail/bridge/admin";
import { TOOLSETS, type Toolset } from "@agentmail/protocol";
import { awaitRelay } from "../../../relay/wake.ts";
import { chooseOne, chooseSome, tell } from "../../../terminal/prompts.ts";
import { disclosureFor, LOCAL_CUSTODY_STEPS } from "../disclosure.ts";
import { carryOutGrant, type GrantOrder } from "../grant.ts";
import { attempt } from "./answers.ts";

/** No handle has a space. */
const [NEW_LOCAL, LATER] = ["new local", "not now"];

const BEYOND_READING: Record<string, string> = {
  draft: "draft: write drafts, which you send yourself",
  send: "send: send and reply, each time with your approval",
  organize: "organize: flag, move and copy at will; trash and unsubscribe with your approval",
  knowledge: "knowledge: read your identity, registered files, and what your edits have taught",
  calendar: "calendar: see events and free times; create and delete events with your approval",
  drive: "drive: read the files that it put in Drive; upload and trash with your approval",
};

async function askAgent(bridge: BridgeProfile): Promise<string> {
  const own = pairingOf(bridge).handle;
  for (;;) {
    const free = (await listRelayAgents(bridge)).filter((agent) => (agent.bridge ?? own) === own);
    const choice = await chooseOne("Which agent may use it?", [
      ...free.map(({ handle }) => ({ value: handle })),
      { value: NEW_LOCAL, label: "A new agent, whose mail the relay cannot read" },
      { value: LATER, label: "None for now" },
    ]);
    if (choice !== NEW_LOCAL) return choice;
    tell("Local custody", [LOCAL_CUSTODY_STEPS, "Do that in another terminal."]);
    await chooseOne("Has it been paired?", [{ value: "Yes, list the agents again" }]);
  }
}

async function askAccount(bridge: BridgeProfile): Promise<StoredAccount> {
  const choices = listAccounts(bridge.db).map(({ address }) => ({ value: address }));
  return chooseAccount(
    bridge,
    choices.length > 1 ? await chooseOne("Which mail account?", choices) : undefined,
  );
}

async function askToolsets(account: StoredAccount, held: Toolset[] = []): Promise<Toolset[]> {
  const choices = Object.entries(BEYOND_READING)
    .filter(([toolset]) => !lacks(account, toolset))
    .map(([value, label]) => ({ value, label }));
  const chosen = await chooseSome(
    "It can read and search. What else? Choose none for reading alone.",
    choices,
    held,
  );
  return TOOLSETS.filter((name) => chosen.includes(name));
}

/** False if the user grants nothing for now. */
export async function grantStep(
  bridge: BridgeProfile,
  saved: StoredAccount | undefined,
  named: string | undefined,
  order: GrantOrder,
): Promise<boolean> {
  const account = saved ?? (await askAccount(bridge));
  requireConnected(bridge.folder, account, order.toolsets);
  await awaitRelay(pairingOf(bridge).url);
  const agent = named ?? (await askAgent(bridge));
  if (agent === LATER) return false;
  const another = () => grantStep(bridge, account, undefined, { toolsets: order.toolsets });
  const grantee = await attempt(() => identifyAgent(bridge, agent, order.fingerprint));
  if (!grantee) return another();

  tell("Before you grant", disclosureFor(grantee));
  const decision = await chooseOne(`Grant ${account.address} to ${agent}?`, [
    { value: "yes", label: "Yes" },
    {
      value: "no",
      label: grantee.custody === "local" ? "No, choose another" : "No, choose another or make a local one",
    },
  ]);
  if (decision === "no") return another();
  const toolsets =
    order.toolsets ?? (await askToolsets(account, findGrant(bridge, agent, account)?.toolsets));
  tell("Granted", (await carryOutGrant(bridge, grantee, account, { ...order, toolsets })).lines);
  return true;
}
