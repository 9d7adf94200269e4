import { LIMITS } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

const listOf = (...agents) => agents.map(({ address }) => address).join(", ");

describeOnBothDrivers("writing to the team", (driver) => {
  const world = useRelay(driver);

  it("reaches the account's other agents as they are now, unless it has such an alias", async () => {
    const owner = await world.person("owner");
    const lead = await owner.agent("lead");
    await world.agent("stranger");
    expect((await lead.trySend("everyone")).error.message).toMatch(/none to write to/);
    const ann = await owner.agent("ann");
    await lead.send(ann);
    const first = await lead.send("Everyone", { idempotency_key: "k" });
    expect(first.to).toBe(listOf(ann));
    const ben = await owner.agent("ben");
    expect((await lead.send("everyone")).to).toBe(listOf(ann, ben));
    expect((await lead.send("everyone@agentmail")).to).toBe(listOf(ann, ben));
    expect((await lead.send("everyone", { idempotency_key: "k" })).id).toBe(first.id);
    await owner.ok("DELETE", `/agents/${ann.handle}`, { handle: ann.handle });
    expect((await lead.send("everyone")).to).toBe(listOf(ben));

    const cat = await owner.agent("cat");
    await owner.ok("POST", "/aliases", { name: "everyone", members: cat.handle });
    expect((await lead.send("everyone")).to).toBe(listOf(cat));
    expect((await lead.send("everyone@agentmail")).to).toBe(listOf(cat));
  });

  it.skipIf(driver === "pglite")(
    "reaches a team larger than a list, and says when it is too large",
    async () => {
      const add = () => world.agent("member", { account: "large" });
      const team = [];
      while (team.length <= LIMITS.teamRecipients) team.push(await add());
      const { id, to } = await team[0].send("everyone");
      expect(to.split(", ")).toHaveLength(LIMITS.teamRecipients);
      const answer = await team[1].ok("reply", { id, body: "All", reply_all: true });
      expect(answer.to.split(", ")).toHaveLength(LIMITS.teamRecipients);
      await add();
      expect((await team[0].trySend("everyone")).error.message).toMatch(/at most 50 agents/);
    },
  );

  it("copies others on a reply", async () => {
    const [ann, ben, cat] = [
      await world.agent("ann", { account: "trio" }),
      await world.agent("ben", { account: "trio" }),
      await world.agent("cat", { account: "trio" }),
    ];
    const { id } = await ann.send(ben);
    const reply = { id, body: "Done", idempotency_key: "k" };
    expect(await ben.ok("reply", { ...reply, cc: "everyone" })).toMatchObject({
      to: listOf(ann),
      cc: listOf(cat),
    });
    expect((await ben.refused("reply", reply)).code).toBe("IDEMPOTENCY_CONFLICT");
    expect((await ben.refused("reply", { id, body: "Done", cc: "nobody" })).code).toBe("AGENT_NOT_FOUND");
    expect(await cat.unreadIds()).toHaveLength(1);
  });
});
