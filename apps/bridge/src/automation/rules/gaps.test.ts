import { expect, it } from "vitest";
import { readDraft } from "./gaps.ts";

const hasGap = (text) => readDraft({ restore: (same) => same }, text, "").hasGap;

it.each(["[[price]]", "[price]", "[[price", "{{price}}", "<your price>", "____", "???", "TBD", "XXX"])(
  "takes %s for a gap",
  (gap) => expect(hasGap(`It costs ${gap} euros.`)).toBe(true),
);

it("finds none in ordinary text", () =>
  expect(hasGap("Size XXL (12.50, < 3 kg)? Ask <shop@example.com>, or see <https://example.com/a_b>.")).toBe(
    false,
  ));
