import { countGaps } from "@agentmail/approvals";
import { expect, it } from "vitest";
import { exposeDraft } from "./gaps.ts";

it.each([
  ["None in [a link](https://example.org), [1], [x] or <ann@example.org>, nor [[here", 0],
  ["It costs [price], from {date}, for <name>: TODO", 4],
  ["[[date]] and [[a\nprice]][[]]", 3],
  ["[[[nested]]]", 1],
])("counts the gaps in %j, and loses none of its text", (text, gaps) => {
  const pieces = exposeDraft(text);
  expect([countGaps(text), pieces.filter(({ kind }) => kind === "gap").length]).toEqual([gaps, gaps]);
  expect(pieces.map((piece) => piece.text).join("")).toBe(text);
});

it("still exposes what hides in a gap", () => {
  const text = "[[da\u200bte]]";
  expect([countGaps(text), exposeDraft(text).map(({ kind }) => kind)]).toEqual([
    1,
    ["plain", "invisible", "plain"],
  ]);
});
