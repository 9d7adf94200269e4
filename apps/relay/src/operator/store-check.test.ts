import { findInconsistencies } from "@agentmail/db";
import { sql } from "drizzle-orm";
import { beforeAll, expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../test/support/databases.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";

const DAMAGE = [
  ["update mailboxes set unread = unread + 1", "the counters of"],
  ["update mailboxes set received_bytes = 0", "the counters of"],
  ["update mailboxes set stranger_bytes = 0", "the counters of"],
  ["update mailboxes set sent_bytes = 0", "the counters of"],
  ["update mailboxes set last_seq = 0", "the counters of"],
  ["update mailboxes set question_bytes = 1", "the counters of"],
  ["update mailboxes set kept_bytes = 1", "the counters of"],
  ["update mailboxes set stub_bytes = 1", "the counters of"],
  ["update copies set charge = 'body' where outgoing", "is charged as what it is not"],
  ["update copies set awaits = '{gated}' where outgoing", "is charged as what it is not"],
  ["update messages set trimmed = 'files'", "somebody needs all of it"],
  ["update strangers set bytes = bytes + 1", "the bytes of the stranger"],
  ["update approvals set seq = seq + 1", "has not given it"],
  ["update approvals set seq = 1", "has not given it"],
  ["update approvals set state = 'pending'", "holds what its state should not"],
  ["delete from mailboxes", "lacks its mailbox"],
  ["delete from key_epochs", "or its public keys"],
  ["update copies set handle = 'echo' where outgoing", "is in no mailbox"],
  ["update copies set read_at = now()", "is counted as what it is not"],
  ["update copies set bridged_size = size", "is counted as what it is not"],
  ["update copies set sealed_key = null", "neither live nor deleted"],
  ["update agents set deleted_at = now()", "still has mail"],
  ["delete from attachments", "lacks a part"],
  ["insert into spent_ids select id from messages", "both kept and erased"],
  ["delete from copies", "nobody can open it"],
];

describeOnBothDrivers("the check of the store", (driver) => {
  const world = useRelay(driver);
  beforeAll(async () => {
    const person = await world.person("owner");
    const [alice, gated] = [
      await world.agent("alice"),
      await person.agent("gated", { sendPolicy: "always" }),
    ];
    await alice.send(gated, { attachments: [{ name: "note.txt", text: "A note" }] });
    await person.ok("POST", `/approvals/${(await gated.send(alice)).request_id}/reject`, {});
  });

  it.each(DAMAGE)("notices: %s", async (statement, words) => {
    const undone = world.db.transaction(async (tx) => {
      await tx.execute(sql`set local search_path = agentmail`);
      await tx.execute(sql.raw(statement));
      // Thrown, so that the damage is rolled back.
      throw new Error((await findInconsistencies(tx)).join("\n"));
    });
    await expect(undone).rejects.toThrow(words);
  });
});
