import { randomBytes } from "node:crypto";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { rotateOneBatch } from "../../operator/rotate-kek.ts";

const [OLD_KEY, NEW_KEY] = [1, 2].map(() => randomBytes(32).toString("base64"));
const identityOf = ({ relay: { id, secret } }) => ({ id, secret: [...secret] });

describeOnBothDrivers("the relay's secret", (driver) => {
  const world = useRelay(driver, { ENCRYPTION_KEY: OLD_KEY });
  const forget = () => world.query(sql`update agentmail.key_state set relay_secret = null`);

  it("is the same for relays that start together on a new database", async () => {
    await forget();
    for (const table of ["key_epochs", "agents"])
      await world.query(sql`delete from agentmail.${sql.raw(table)}`);
    const [one, other] = await Promise.all([world.instance(), world.instance()]);
    expect(identityOf(other)).toEqual(identityOf(one));
    expect(one.relay.id).not.toBe(world.relay.id);
  });

  it("is taken from echo's keyring on a database that has none", async () => {
    await forget();
    const { relay } = await world.instance();
    expect([...relay.secret]).toEqual([...relay.echoKeyring.digestSecret]);
  });

  it("outlasts a new ENCRYPTION_KEY and a new domain, so mail from before still verifies", async () => {
    const before = await world.instance();
    const [alice, bob] = await before.agents("alice", "bob");
    const { id } = await alice.send(bob);
    const rotating = await world.instance({ ENCRYPTION_KEY: NEW_KEY, PREVIOUS_ENCRYPTION_KEYS: OLD_KEY });
    expect((await rotateOneBatch(rotating.relay, "")).next_after).toBeNull();

    const after = await world.instance({ ENCRYPTION_KEY: NEW_KEY, RELAY_DOMAIN: "mail.example.com" });
    expect(identityOf(after)).toEqual(identityOf(before));
    expect(await after.as(bob).ok("read_message", { id })).toMatchObject({
      from: `${alice.handle}@mail.example.com`,
      signature_valid: true,
    });
  });
});
