import { isHandleTaken } from "@agentmail/db";
import type { Relay } from "../../platform/relay.ts";

const QUALITIES =
  "amber bold brisk calm clever cosmic deft eager gentle keen lucid merry nimble quiet swift tidy".split(" ");
const BIRDS =
  "crane dove egret falcon finch heron ibis kestrel lark magpie owl pigeon raven robin swallow wren".split(
    " ",
  );

/** A handle that is free at this moment. Each miss adds a digit, so a crowded relay needs few tries. */
export async function suggestHandle({ db, primitives }: Relay): Promise<string> {
  const [quality = 0, bird = 0, ...digits] = primitives.randomBytes(12);
  let handle = `${QUALITIES[quality % QUALITIES.length]}-${BIRDS[bird % BIRDS.length]}`;
  for (const [at, digit] of digits.entries()) {
    if (!(await isHandleTaken(db, handle))) break;
    handle += `${at === 0 ? "-" : ""}${digit % 10}`;
  }
  return handle;
}
