import { expect, it } from "vitest";
import { bridgeOutcome } from "./bridge-words.ts";
import { StateBadge } from "./state-badge.tsx";

it.each([
  [undefined, "Sent", "sent it from your mail account"],
  [1, "Partly sent", "refused 1 recipient."],
])("with %s recipients refused, calls outside mail %j", (refused_recipients, badge, outcome) => {
  expect(StateBadge({ tool: "send_mail", status: "executed", refused_recipients }).props.children).toBe(
    badge,
  );
  expect(bridgeOutcome("send_mail", { status: "executed", refused_recipients })).toContain(outcome);
});
