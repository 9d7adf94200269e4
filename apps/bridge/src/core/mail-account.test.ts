import { expect, it } from "vitest";
import { bridgeFolder } from "../store/profile.ts";
import { calendarOf, driveOf } from "./mail-account.ts";

it("says how to connect a calendar or Drive to the bridge that lacks it", () => {
  const account = { bridgeFolder: bridgeFolder("work") };
  expect(() => calendarOf(account)).toThrow("accounts connect ADDRESS --calendar KIND --profile work");
  expect(() => driveOf(account)).toThrow("accounts connect ADDRESS --drive --profile work");
});
