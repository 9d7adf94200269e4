import { MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers, spellings } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("the database vault", (driver) => {
  const world = useRelay(driver, { VAULT: "database" });
  const isLocked = async (agent) => (await agent.ok("keychain_status")).locked;

  async function unlocked() {
    const agent = await world.agent("guarded", { passphrase: "open sesame" });
    await agent.ok("unlock_keychain", { passphrase: "open sesame" });
    return agent;
  }

  it("counts use on any relay, and lets go of idle keys", async () => {
    const agent = await unlocked();
    world.now += 14 * MINUTE;
    await (await world.instance()).as(agent).send("echo");
    world.now += 14 * MINUTE;
    expect(await isLocked(agent)).toBe(false);
    world.now += MINUTE;
    expect(await isLocked(agent)).toBe(true);
    await world.relay.vault.sweep();
    expect(await world.query(sql`select 1 from agentmail.vault`)).toEqual([]);
  });

  it("holds no key in the clear, in a table that is not logged", async () => {
    const { encSecret, signSeed } = (await unlocked()).keyring.current;
    const dump = await world.dump();
    expect(dump).toMatch(/^vault /m);
    for (const form of [encSecret, signSeed].flatMap(spellings)) expect(dump).not.toContain(form);
    expect(
      await world.query(
        sql`select relpersistence::text from pg_class where oid = 'agentmail.vault'::regclass`,
      ),
    ).toEqual([{ relpersistence: "u" }]);
  });

  it("opens no row whose time, generation or agent was changed", async () => {
    const [prolonged, revived, moved] = [await unlocked(), await unlocked(), await unlocked()];
    const of = ({ handle }) => sql`where handle = ${handle}`;
    await world.query(
      sql`update agentmail.vault set wrapped = (select wrapped from agentmail.vault ${of(revived)}) ${of(moved)}`,
    );
    await world.query(
      sql`update agentmail.vault set locks_at = locks_at + interval '1 year' ${of(prolonged)}`,
    );
    for (const table of ["agents", "vault"]) {
      await world.query(
        sql`update agentmail.${sql.identifier(table)} set lock_generation = 1 ${of(revived)}`,
      );
    }
    for (const agent of [prolonged, revived, moved]) expect(await isLocked(agent)).toBe(true);
  });
});
