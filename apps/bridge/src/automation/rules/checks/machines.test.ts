import { expect, it } from "vitest";
import { machineSign } from "./machines.ts";

const withField = (name, value) => machineSign([{ name, value }], "customer@example.net");

it.each([
  ["auto-submitted", "auto-replied", "machine"],
  ["auto-submitted", "nonsense", "machine"],
  ["precedence", "auto_reply", "machine"],
  ["x-auto-response-suppress", "DR, OOF", "machine"],
  ["return-path", "<>", "machine"],
  ["content-type", "Multipart/Report; report-type=delivery-status", "machine"],
  ["x-autoreply", "yes", "machine"],
  ["list-unsubscribe", "<mailto:leave@example.net>", "list"],
  ["precedence", "Bulk", "list"],
])("knows %s: %s for a %s's", (name, value, word) => expect(withField(name, value)).toContain(word));

it.each([
  ["auto-submitted", "No (by hand)"],
  ["x-auto-response-suppress", "DR, RN"],
  ["return-path", "<customer@example.net>"],
  ["x-listing", "7"],
])("lets %s: %s pass", (name, value) => expect(withField(name, value)).toBeUndefined());

it("tells addresses that nobody reads from those that only resemble them", () => {
  const unread = [
    "noreply",
    "shop.no_reply",
    "do-not-reply2",
    "mailer-daemon",
    "bounce+7",
    "owner-news",
    "news-request",
  ];
  const read = ["owner", "request", "bouncer", "brunoreply", "info"];
  expect([...unread, ...read].filter((name) => machineSign([], `${name}@example.net`))).toEqual(unread);
});
