import { expect, it, onTestFinished } from "vitest";
import { describeOnPostgres } from "../support/databases.ts";
import { auditFederation, federatedStorm } from "./federation.ts";
import { newRun } from "./run.ts";

describeOnPostgres("chaos between two relays", () => {
  it("loses, doubles and reorders nothing, and names a message that is missing", {
    timeout: 400_000,
  }, async () => {
    const run = newRun({ mode: "federation", seed: 1, seconds: 5 });
    onTestFinished(run.close);
    const aftermath = await federatedStorm(run);
    expect(await auditFederation(aftermath)).toEqual([]);

    const [reader] = aftermath.agents;
    const [{ id, subject }] = (await reader.call("check_inbox", { limit: 1 })).messages;
    await reader.call("delete_message", { id });
    expect(await auditFederation(aftermath)).toContain(
      `${reader.address} has "undefined" where "${subject}" is due.`,
    );
  });
});
