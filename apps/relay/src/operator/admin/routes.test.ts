import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { ADMIN_TOKEN, useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("the admin routes", (driver) => {
  const world = useRelay(driver);

  async function admin(path, body, token = ADMIN_TOKEN) {
    const init = {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    };
    const response = await world.request(`/v1/admin/${path}`, init);
    return { status: response.status, ...(await response.json()) };
  }

  it("make an agent in the owner's account or a named one, with a key that works", async () => {
    const made = await admin("agents", { handle: "Alice", send_policy: "free" });
    expect(made).toEqual({
      status: 201,
      address: "alice@agentmail",
      api_key: expect.stringMatching(/^am_live_[0-9A-Za-z]{43}$/),
      fingerprint: expect.stringMatching(/^([0-9a-f]{4} ){7}[0-9a-f]{4}$/),
    });
    expect((await world.as({ apiKey: made.api_key }).ok("whois")).fingerprint).toBe(made.fingerprint);

    await admin("agents", { handle: "bob", account: "Ops team" });
    expect((await admin("agents")).agents).toMatchObject([
      { handle: "alice", account: "owner" },
      { handle: "bob", account: "Ops team" },
    ]);
    expect((await admin("agents?after=alice")).agents).toMatchObject([{ handle: "bob" }]);
    expect(await world.query(sql`select name from agentmail.accounts where is_owner`)).toEqual([
      { name: "owner" },
    ]);
  });

  it("give a contested handle to exactly one request", async () => {
    const replies = await Promise.all(
      [1, 2, 3, 4].map(() => admin("agents", { handle: "contested", account: "new" })),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409]);
  });

  it.each([
    [{ handle: "alice", account: "would be new" }, "HANDLE_TAKEN"],
    [{ handle: "postmaster" }, "HANDLE_TAKEN"],
    [{ handle: "a b" }, "VALIDATION_ERROR"],
    [{ handle: "carol", account: "a\0b" }, "VALIDATION_ERROR"],
    [{ handle: "carol", send_policy: "sometimes" }, "VALIDATION_ERROR"],
    [{}, "VALIDATION_ERROR"],
  ])("refuse %j, and store nothing", async (body, code) => {
    const before = await world.dump();
    expect((await admin("agents", body)).error.code).toBe(code);
    expect(await world.dump()).toBe(before);
  });

  it("take the admin token and nothing else, and the token opens no mailbox", async () => {
    const { apiKey } = await world.agent("dave");
    for (const token of ["", apiKey, `${ADMIN_TOKEN}x`]) {
      for (const call of [
        ["agents", undefined],
        ["agents", { handle: "mallory" }],
        ["purge", {}],
      ]) {
        expect((await admin(...call, token)).status).toBe(401);
      }
    }
    expect(await admin("purge", {})).toEqual({ status: 200, expired_copies: 0, erased_messages: 0 });
    expect((await world.as({ apiKey: ADMIN_TOKEN }).refused("whois")).code).toBe("UNAUTHORIZED");
  });
});
