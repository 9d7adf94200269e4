// The owner of the gated agents, and a request's way from its first call to its end.
import type { ApprovalSummary, LoginLinkResponse } from "@agentmail/protocol";
import { enrol } from "../support/passkey-holder.ts";
import { type Agent, argumentsOf } from "./agents.ts";
import { isUsedUp } from "./client.ts";
import type { Letter } from "./ledger.ts";
import type { Run } from "./run.ts";
import type { Site } from "./site.ts";

export const OWNER = "supervisor";
export const DECISIONS = ["approved", "approved", "rejected", "undecided"] as const;
export type Decision = (typeof DECISIONS)[number];

export const REQUESTS_PER_AGENT = 17;

const ALLOWED: Record<Decision, string[]> = {
  approved: ["stored", "executed", "executing", "unknown", "failed"],
  rejected: ["rejected"],
  undecided: ["awaiting_approval", "expired"],
};

/** After its agents are made: the admin routes add none to a supervised account. */
export async function signInOwner(run: Run, { admin, client }: Site) {
  const { ledger } = run;
  const person = client.person();
  const { url } = await admin.ok<LoginLinkResponse>("POST", "/v1/admin/login-links", { account: OWNER });
  await person.ok("POST", "/v1/sign-in/link", { token: new URL(url).hash.slice(1) });
  const passkey = await enrol(person);
  const secondCalls: (() => Promise<void>)[] = [];
  let turn: Promise<unknown> = Promise.resolve();

  /** One at a time, because the passkey's counter has to rise. */
  function decide(id: string, decision: "approved" | "rejected") {
    turn = turn
      .then(() =>
        decision === "approved" ? passkey.approve(id) : person.ok("POST", `/approvals/${id}/reject`, {}),
      )
      .catch(async (error) => {
        // A repeat is refused where the first attempt counted, and its answer was lost.
        const { status } = await person.ok<ApprovalSummary>("GET", `/approvals/${id}`);
        if (status === "pending" || (status === "rejected") !== (decision === "rejected")) throw error;
      });
    return turn;
  }

  async function request(agent: Agent, letter: Letter, decision: Decision): Promise<void> {
    const { subject, body, route } = letter;
    const tool = route === "outgoing" ? "send_mail" : "send_message";
    const args = route === "outgoing" ? { to: letter.to.join(", "), subject, body } : argumentsOf(letter);
    const held = await agent.call(tool, args);
    if (held.status !== "approval_required" || !held.request_id)
      throw new Error(`"${subject}" is ${held.status}.`);
    const { request_id } = held;

    async function redeem(standing: Decision): Promise<void> {
      const outcome = await agent.call(tool, { ...args, request_id }).catch((error) => {
        if (isUsedUp(error)) return { status: "failed" } as const;
        throw error;
      });
      const { status } = outcome;
      if (!ALLOWED[standing].includes(status))
        ledger.problems.push(`"${subject}" is ${standing}, yet ${status}.`);
      if (status === "stored") letter.id = outcome.id;
      if (status === "stored" || status === "executed") letter.fate = "acknowledged";
      else if (letter.fate === "acknowledged")
        ledger.problems.push(`"${subject}" was sent, and is now ${status}.`);
      else letter.fate = status === "executing" || status === "unknown" ? "in doubt" : "not sent";
    }

    await redeem("undecided");
    if (decision === "approved") letter.lacksApproval = false;
    if (decision !== "undecided") await decide(request_id, decision);
    // Two at once, which must not send twice.
    await Promise.all([agent.once(tool, { ...args, request_id }).catch(() => {}), redeem(decision)]);
    ledger.count(`${route === "outgoing" ? "outgoing" : "gated"} mail ${decision}`);
    secondCalls.push(() => redeem(decision));
  }

  return {
    passkey,
    request,
    /** No repeat may send anything again, or take a result back. */
    async repeatSecondCalls() {
      for (const call of secondCalls) await call();
    },
  };
}

export type Owner = Awaited<ReturnType<typeof signInOwner>>;
