// Remembers which unread mail, task changes and decisions an agent has been told of, so that none wakes it twice. It
// keeps ids and no cursor: after a backup is restored, new mail is numbered as announced mail once was.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { configFolder, readOwnFile, writeOwnFile } from "@agentmail/keystore/own-files";
import { withLock } from "@agentmail/keystore/with-lock";
import * as z from "zod";
import type { RelayAccess } from "../relay/access.ts";
import {
  type Arrival,
  type Arrivals,
  awaitArrivalsAfresh,
  type Decision,
  type TaskChange,
  type Undelivered,
} from "./arrivals.ts";

const announcedFile = z.object({ version: z.literal(1), ids: z.array(z.string()) });

/** One task can change many times, also in the same way. */
const idOfChange = ({ id, change, cursor }: TaskChange) => `${id} ${change} ${cursor}`;

const idOfDecision = ({ request_id, status, outcome }: Decision) => `${request_id} ${outcome ?? status}`;

const idOfFailure = ({ id, cursor }: Undelivered) => `${id} undelivered ${cursor}`;

export interface Found {
  /** The ids that had been announced when the search began. */
  told: string[];
  /** The ids to remember from now on. */
  unread: string[];
  news: Arrival[];
  changes: TaskChange[];
  decisions: Decision[];
  failures: Undelivered[];
  /** The mailbox refuses mail, and no hook has said so. */
  isRefusing: boolean;
}

export function stateFolderOf({ profile, credential }: RelayAccess): string {
  return (
    profile?.folder ??
    join(configFolder(), "hooks", createHash("sha256").update(credential).digest("hex").slice(0, 16))
  );
}

export function announcerFor(access: RelayAccess) {
  const path = join(stateFolderOf(access), "announced.json");
  // A damaged file costs one repeated notice, and is then replaced.
  const readIds = async () => (await readOwnFile(path, announcedFile).catch(() => undefined))?.ids ?? [];

  return {
    /** Waits for unread mail, a change of a task, a decision or a refusal of mail, that no hook has announced. */
    async next(deadline: number, signal?: AbortSignal): Promise<Found> {
      const told = await readIds();
      const known = new Set(told);
      const unread = new Map<string, Arrival>();
      const unheard = new Map<string, TaskChange>();
      let news: Arrival[] = [];
      let changes: TaskChange[] = [];
      const decided = new Map<string, Decision>();
      let decisions: Decision[] = [];
      const failed = new Map<string, Undelivered>();
      let failures: Undelivered[] = [];
      let page: Arrivals | undefined;
      // A spell of refusals is announced once, as a message is. The time of its first one serves as its id.
      let refusals: string[] = [];
      const isRefusing = () => refusals.some((since) => !known.has(since));
      const hasNews = () =>
        news.length + changes.length + decisions.length + failures.length > 0 || isRefusing();
      function onRefusal(since: string): boolean {
        refusals = [since];
        return isRefusing();
      }
      // One notice covers a backlog, or each page of it would cost a turn.
      do {
        const wait = {
          after: page?.cursor,
          peek: true,
          deadline: hasNews() ? 0 : deadline,
          signal,
          onRefusal,
        };
        page = await awaitArrivalsAfresh(access, wait);
        for (const message of page.messages) unread.set(message.id, message);
        news = [...unread.values()].filter(({ id }) => !known.has(id));
        for (const change of page.tasks) unheard.set(change.id, change);
        changes = [...unheard.values()].filter((change) => !known.has(idOfChange(change)));
        for (const decision of page.approvals) decided.set(idOfDecision(decision), decision);
        decisions = [...decided.values()].filter((decision) => !known.has(idOfDecision(decision)));
        for (const failure of page.undelivered ?? []) failed.set(idOfFailure(failure), failure);
        failures = [...failed.values()].filter((failure) => !known.has(idOfFailure(failure)));
      } while (page.has_more || (!hasNews() && Date.now() < deadline));
      const ids = [
        ...unread.keys(),
        ...[...unheard.values()].map(idOfChange),
        ...decided.keys(),
        ...failed.keys(),
        ...refusals,
      ];
      return { told, unread: ids, news, changes, decisions, failures, isRefusing: isRefusing() };
    },

    /** False if another hook has announced anything since `next` began. */
    async commit(found: Found, announce: () => Promise<void>): Promise<boolean> {
      const { told, unread, news, changes, decisions, failures, isRefusing } = found;
      if (news.length + changes.length + decisions.length + failures.length === 0 && !isRefusing) return true;
      return withLock(path, async () => {
        if (!isDeepStrictEqual(await readIds(), told)) return false;
        // Saved first: on a full disk, a notice that could not be recorded would repeat at every turn.
        await writeOwnFile(path, { version: 1, ids: unread });
        try {
          await announce();
        } catch (error) {
          await writeOwnFile(path, { version: 1, ids: told });
          throw error;
        }
        return true;
      });
    },
  };
}
