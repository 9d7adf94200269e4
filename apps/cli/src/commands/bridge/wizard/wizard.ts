// Set-up in a terminal. Each step is saved as it ends, and one that is done is not asked again.

import {
  type AccountChanges,
  checkGiven,
  listAccounts,
  listGrants,
  pairingOf,
} from "@agentmail/bridge/admin";
import { askWhether, begin, end, tell } from "../../../terminal/prompts.ts";
import type { GrantOrder } from "../grant.ts";
import { nextSteps } from "../next-steps.ts";
import type { PairingFlags } from "../pairing.ts";
import { accountStep } from "./account-step.ts";
import { grantStep } from "./grant-step.ts";
import { pairingStep } from "./pairing-step.ts";

export async function wizard(
  flags: PairingFlags & { address?: string; agent?: string },
  changes: AccountChanges,
  order: GrantOrder,
): Promise<void> {
  // Before the code is spent, and because no question corrects a flag such as --region.
  checkGiven(flags.address, changes);
  begin("Set up a bridge");
  const bridge = await pairingStep(flags);
  const { db } = bridge;

  const known = listAccounts(db).map(({ address }) => address);
  const wantsAccount =
    flags.address !== undefined ||
    known.length === 0 ||
    (await askWhether(`It has ${known.join(", ")}. Add or change a mail account?`, false));
  const account = wantsAccount ? await accountStep(bridge, flags.address, changes) : undefined;

  const isGranted = listGrants(db).some((grant) => grant.account === (account?.id ?? grant.account));
  if (flags.agent !== undefined || !isGranted || (await askWhether("Add or change a grant?", false))) {
    let isDone = await grantStep(bridge, account, flags.agent, order);
    while (isDone && flags.agent === undefined && (await askWhether("Grant another agent?", false)))
      isDone = await grantStep(bridge, account, undefined, {});
  }

  tell("Next", await nextSteps(bridge, flags));
  end(`${pairingOf(bridge).handle} is set up${listGrants(db).length > 0 ? "" : ", but for a grant"}.`);
}
