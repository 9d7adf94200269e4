import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { ADMIN_TOKEN, useRelay } from "../../../../../test/support/test-relay.ts";

describe("the admin token", () => {
  const world = useRelay(quickestDriver(), { ADMIN_TOKEN });
  const enter = (admin_token = ` ${ADMIN_TOKEN} `) => ["POST", "/v1/sign-in/first-run", { admin_token }];
  const stateOf = (visitor) => visitor.ok("GET", "/v1/sign-in");

  it("signs the owner in until they have a passkey that works here, and lifts no supervision", async () => {
    const [first, second, late] = [world.visitor(), world.visitor(), world.visitor()];
    const agent = await world.agent("early", { account: "owner", sendPolicy: "always" });
    expect(await stateOf(first)).toMatchObject({ first_run: true, takes_admin_token: true });
    expect(await first.refused(...enter("a guess"))).toMatchObject({
      code: "UNAUTHORIZED",
      field: "admin_token",
    });

    await Promise.all([first, second].map((visitor) => visitor.ok(...enter())));
    expect(await stateOf(late)).toMatchObject({ account: null, first_run: false, takes_admin_token: true });
    expect([await first.whoAmI(), await second.whoAmI()]).toEqual(["owner", "owner"]);
    expect((await second.ok("GET", "/agents")).items).toHaveLength(1);

    await enrol(first);
    expect((await late.refused(...enter())).code).toBe("FORBIDDEN");
    expect(await stateOf(late)).toMatchObject({ account: null, takes_admin_token: false });

    const moved = (await world.instance({ PUBLIC_URL: "https://mail.example.com" })).visitor();
    expect(await moved.ok(...enter())).toEqual({});
    for (const change of [
      ["POST", "/passkeys/options"],
      ["PATCH", `/agents/${agent.handle}`, { send_policy: "free" }],
    ])
      expect((await moved.refused(...change)).field).toBe("passkey_check");
  });
});
