import { DAY } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { startReceiver } from "../../../../../test/support/receiver.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { issueLoginLink } from "../sign-in/login-links.ts";
import { recover } from "../supervision/recovery.ts";
import { notifyOwner } from "./notify.ts";

describeOnBothDrivers("a browser's pushes", (driver) => {
  const world = useRelay(driver, { OUTBOUND_HOSTS: "127.0.0.1" });

  async function subscribed() {
    const [person, service] = [await world.person("pushed"), await startReceiver()];
    const subscription = { endpoint: service.url };
    await person.ok("PUT", "/push", subscription);
    await person.agent("gated", { sendPolicy: "always" });
    await enrol(person);
    return {
      person,
      resume: (visitor) => visitor.ok("POST", "/push/resume", subscription),
      async signIn() {
        const [visitor, { url }] = [world.visitor(), await issueLoginLink(world.relay, "admin", person.name)];
        await visitor.ok("POST", "/v1/sign-in/link", { token: new URL(url).hash.slice(1) });
        return visitor;
      },
      async hears(event = () => notifyOwner(world.relay, person.id, "approval")) {
        await event();
        return service.calls.splice(0).length > 0;
      },
    };
  }

  const ENDINGS = {
    "it signs out": ({ person }) => person.ok("DELETE", "/v1/sign-in"),
    "another browser signs it out": async ({ signIn }) => (await signIn()).ok("DELETE", "/other-sessions"),
    "its session expires": () => world.runFor(30 * DAY),
    "another account signs in there": async ({ resume }) => resume(await world.person("next")),
  };

  it.each(Object.keys(ENDINGS))("stop when %s, and go on after the next sign-in", async (ending) => {
    const browser = await subscribed();
    expect(await browser.hears()).toBe(true);
    await ENDINGS[ending](browser);
    const again = await browser.signIn();
    expect([await browser.hears(), (await again.ok("GET", "/push")).browsers]).toEqual([false, []]);
    await browser.resume(again);
    expect(await browser.hears()).toBe(true);
  });

  it("still announce a recovery, whose starter could have signed the browser out", async () => {
    const browser = await subscribed();
    await ENDINGS["another browser signs it out"](browser);
    expect(await browser.hears(() => recover(world.relay, browser.person.name))).toBe(true);
  });

  it("from before they were tied to sessions go on, until other browsers are signed out", async () => {
    const browser = await subscribed();
    await world.query(sql`update agentmail.push_browsers set session_hash = null`);
    expect(await browser.hears()).toBe(true);
    await ENDINGS["another browser signs it out"](browser);
    expect(await browser.hears()).toBe(false);
  });
});
