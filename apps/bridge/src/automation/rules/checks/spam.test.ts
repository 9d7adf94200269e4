import { expect, it } from "vitest";
import { isMarkedAsSpam } from "./spam.ts";

it.each([
  ["x-spam-flag", "YES", "NO"],
  ["x-spam-status", "Yes, score=9.1", "No, score=0.1 tests=BAYES_00"],
  ["x-ms-exchange-organization-scl", "5", "-1"],
  ["x-forefront-antispam-report", "CIP:192.0.2.1;SCL:9;SFV:SPM", "CIP:192.0.2.1;SCL:1;SFV:NSPM"],
  ["subject", "***SPAM*** A quote", "About spam"],
])("reads %s", (name, ...values) =>
  expect(values.map((value) => isMarkedAsSpam({}, [{ name, value }]))).toEqual([true, false]),
);

it("reads Gmail's label", () =>
  expect(["\\Spam", "Spam recipes"].map((label) => isMarkedAsSpam({ labels: [label] }, []))).toEqual([
    true,
    false,
  ]));
