// A reply rule from its start to its reply, with the built bridge.
import { describe, expect, it } from "vitest";
import { CUSTOMER, read, scriptedDrafter } from "../bridge/rule-scene.ts";
import { letter } from "../bridge/world.ts";
import { button, describeInChromium, field, link, shown } from "../support/browser.ts";
import { describeOnPostgres } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { auditScreen } from "./audit-screen.ts";
import { useBridgeScenes } from "./bridge-scene.ts";

function cases() {
  const world = useBridgeScenes();

  it("starts on its page, and sends a draft as the owner has edited it", async () => {
    const { page, bridge, smtp, pair, receive } = await world.scene("ruler");
    await pair();
    const drafter = scriptedDrafter()
      .command.map((word) => `'${word}'`)
      .join(" ");
    const added = await bridge.json(["rules", "add", "quotes", "--from", CUSTOMER, "--drafter", drafter]);
    await page.goto(added.approval_url);
    await shown(page, "10 replies a day");
    await auditScreen(page, "rule-start");
    await button(page, "Approve").click();
    await shown(page, "The rule has been started.");

    await receive(letter({ from: CUSTOMER, subject: "A quote", body: "Please send a quote for Hinge-7." }));
    await link(page, "Approvals").click();
    await link(page, `To ${CUSTOMER}: “Re: A quote”`).click();
    await shown(page, "still has 1 gap");
    await button(page, "Edit").click();
    await auditScreen(page, "rule-draft");
    const editor = field(page, "Your text");
    const text = (await editor.inputValue()).replace("[[price]]", "12.50");
    await editor.fill(text);
    await button(page, "Approve the edited text").click();
    await shown(page, "The bridge sent it");
    expect(smtp.received.map(({ to }) => to)).toEqual([[CUSTOMER]]);
    expect((await read(smtp.received[0].raw)).body).toMatch(/^Hinge-7 costs 12\.50 euros\.\s+--\s+Sent from/);
  });
}

describe.skipIf(!findDovecot())("with Dovecot", () =>
  describeOnPostgres("a reply rule", () => describeInChromium("seen", cases)),
);
