// A delivery from another relay: its items in order within each lane, and a result for each.
import {
  type Admission,
  actOnce,
  advanceMark,
  changeTask,
  fetchAdmissions,
  findTasks,
  lookUpAgents,
  type Peer,
  recordEnding,
  takeGreeting,
  takeReceipt,
  wasSentTo,
  withdrawQuestion,
} from "@agentmail/db";
import {
  type DirectoryEntry,
  type FederationReply,
  type FederationRequest,
  type Item,
  type ItemOf,
  type ItemResult,
  REFUSAL_CODES,
  type RemoteProfile,
} from "@agentmail/protocol";
import { author, type Relay } from "../../../platform/relay.ts";
import { wakeForTasks } from "../../tasks/wake.ts";
import { profileOf, remoteOn, saveProfile } from "../profiles.ts";
import { strike } from "../strikes.ts";
import { followTask, stateOf } from "../task-state.ts";
import { isLetIn, LATER, turnAway } from "./admit.ts";
import { headerOf, receiveMail } from "./receive-mail.ts";

/** Well within the sender's time-out. What is left by then is put off. */
const WORKING_MS = 4_000;
const MOST_PROFILES = 10;

const OK: ItemResult = { status: "ok" };
const PUT_OFF: ItemResult = { status: "later", retryAfter: 0 };

const endingOf = (refusal: string | null): ItemResult =>
  refusal === null
    ? OK
    : { status: "refused", reason: REFUSAL_CODES.find((code) => code === refusal) ?? "invalid" };

/** The items of one agent on the other relay. */
class Sender {
  readonly stale: DirectoryEntry[] = [];
  private readonly relay: Relay;
  private readonly peer: Peer;
  private readonly remote: string;
  private readonly profile: RemoteProfile | undefined;
  private saved: ReturnType<typeof saveProfile> | undefined;

  constructor(relay: Relay, peer: Peer, handle: string, profiles: RemoteProfile[]) {
    this.relay = relay;
    this.peer = peer;
    this.remote = remoteOn(peer, handle);
    this.profile = profiles.find((profile) => profile.handle === handle);
  }

  async take(item: Item, admission: Admission): Promise<ItemResult> {
    const { relay, peer, remote } = this;
    const now = relay.clock();
    if (item.type === "ask") return isLetIn(admission) ? OK : turnAway(relay, peer, item, admission);
    if (item.type === "mail") return this.takeMail(item, admission);
    if (item.type === "action") return this.takeAction(item);
    if (item.type === "confirm") return endingOf(admission.isRepeat ? admission.refusal : "lost");
    if (admission.standing === "unknown" || admission.standing === "deleted") return OK;

    if (item.type === "keys") {
      if ((await lookUpAgents(relay.db, [remote])).length > 0) await this.save();
    } else if (item.type === "task") await followTask(relay, peer, item.id, item.task);
    else if (item.type === "withdraw")
      await withdrawQuestion(relay.db, now, { id: item.id, handle: item.to, remote });
    else {
      const readAt = item.type === "read" ? Math.min(item.at, now) : undefined;
      if (await takeReceipt(relay.db, now, { id: item.id, handle: item.to, remote }, readAt))
        await wakeForTasks(relay, now);
    }
    return OK;
  }

  private async save() {
    this.saved ??= this.profile && saveProfile(this.relay, this.peer, this.profile);
    return (await this.saved) ?? "invalid";
  }

  private async takeMail(mail: ItemOf<"mail">, admission: Admission): Promise<ItemResult> {
    const { relay, peer } = this;
    const header = headerOf(relay, this.remote, mail);
    if (!header) return endingOf("invalid");
    const withState = (result: ItemResult) =>
      mail.action && header.parentId ? this.withTask(result, header.parentId) : result;
    if (admission.isRepeat) return withState(endingOf(admission.refusal));
    if (!isLetIn(admission)) return turnAway(relay, peer, { ...mail, keyId: header.sender.keyId }, admission);

    const sender = await this.save();
    if (sender === "full") return LATER;
    if (typeof sender === "string") return endingOf(sender);
    const { result, stale } = await receiveMail(relay, peer, sender, header, mail);
    if (stale) this.stale.push(stale);
    // Nothing is recorded under an id that may not be the sender's own.
    if (result.status !== "refused" || result.reason === "invalid") return withState(result);
    // A repeat must be refused too, or it could arrive behind later mail, and after its sender was told that it failed.
    if (!(await strike(relay, peer, "refusal"))) return LATER;
    return withState(
      endingOf(
        await recordEnding(relay.db, {
          id: header.id,
          handle: mail.to,
          refusal: result.reason,
          at: relay.clock(),
        }),
      ),
    );
  }

  private async takeAction({ id, taskId, action }: ItemOf<"action">): Promise<ItemResult> {
    const { relay, remote: handle } = this;
    if (!(await wasSentTo(relay.db, taskId, handle))) return endingOf("task_missing");
    const by = author(relay, "relay");
    const change = { id: taskId, handle, action };
    const isAllowed = (await changeTask(relay.db, by, { ...change, applies: false })).outcome === "allowed";
    if (!isAllowed && !(await strike(relay, this.peer, "refusal"))) return LATER;
    const refusal = await actOnce(relay.db, { id, handle, at: by.now }, async (tx) => {
      const { outcome } = await changeTask(tx, by, { ...change, applies: true });
      return outcome === "allowed" ? null : outcome;
    });
    if (refusal === null) await wakeForTasks(relay, by.now);
    return this.withTask(endingOf(refusal), taskId);
  }

  private async withTask(result: ItemResult, id: string): Promise<ItemResult> {
    const { relay } = this;
    if (
      (result.status !== "ok" && result.status !== "refused") ||
      !(await wasSentTo(relay.db, id, this.remote))
    )
      return result;
    const [task] = await findTasks(relay.db, [id]);
    return { ...result, task: task && stateOf(relay, task) };
  }
}

export async function receive(
  relay: Relay,
  peer: Peer,
  request: FederationRequest<"deliver">,
): Promise<FederationReply<"deliver">> {
  const { db } = relay;
  const { greeting, items } = request;
  // This relay has been restored from a backup. What it has lost must come again before anything newer.
  if (request.mark > peer.mark) return { mark: peer.mark, results: [], profiles: [] };
  if (greeting) {
    await takeGreeting(db, peer.id, greeting.mark < peer.theirMark ? relay.clock() : undefined);
    relay.onOutboxQueued();
  }
  if (items.length === 0) return { mark: peer.mark, results: [], profiles: [] };

  function idOf(item: Item): string | null {
    if (item.type === "mail") return headerOf(relay, remoteOn(peer, item.from), item)?.id ?? null;
    return item.type === "confirm" ? item.id : null;
  }
  const admissions = await fetchAdmissions(
    db,
    items.map((item) => ({ handle: item.to, remote: remoteOn(peer, item.from), id: idOf(item) })),
  );
  const deadline = performance.now() + WORKING_MS;
  const results = items.map(() => PUT_OFF);

  async function takeAllFrom(handle: string): Promise<DirectoryEntry[]> {
    const sender = new Sender(relay, peer, handle, request.profiles);
    const stopped = new Set<string>();
    for (const [at, item] of items.entries()) {
      const admission = admissions[at];
      if (item.from !== handle || !admission || stopped.has(item.to) || performance.now() > deadline)
        continue;
      const result = await sender.take(item, admission);
      if (result.status !== "ok" && result.status !== "refused") stopped.add(item.to);
      results[at] = result;
    }
    return sender.stale;
  }
  // Side by side, so that their commits are shared. None may still run when a fault is answered.
  const taken = await Promise.allSettled([...new Set(items.map(({ from }) => from))].map(takeAllFrom));
  const stale = taken.flatMap((each) => {
    if (each.status === "rejected") throw each.reason;
    return each.value;
  });
  const profiles = [...new Map(stale.map((entry) => [entry.handle, profileOf(entry)])).values()];
  return { mark: await advanceMark(db, peer.id), results, profiles: profiles.slice(0, MOST_PROFILES) };
}
