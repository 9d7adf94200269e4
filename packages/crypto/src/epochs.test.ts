import { expect, it } from "vitest";
import { nodePrimitives as primitives } from "./backends/node.ts";
import { KeyHistory, publishEpoch } from "./epochs.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { createKeyring, rotateKeyring } from "./keyring.ts";

const first = createKeyring(primitives);
const second = rotateKeyring(primitives, first);
const third = rotateKeyring(primitives, second);
const impostor = createKeyring(primitives);

const ALICE = { handle: "alice", relay: "0a".repeat(16) };
const publish = (keyring) => publishEpoch(ALICE, keyring);
const pinOf = ({ current }) => ({ epoch: current.epoch, keyId: current.keyId });
const trust = (epochs, pinned, wanted) =>
  new KeyHistory(primitives, ALICE, epochs).trust(pinned && pinOf(pinned), wanted.current.keyId);
const honest = [first, second, third].map(publish);

it("pins the key that it first meets", () => {
  expect(trust(honest, undefined, second)).toEqual(pinOf(second));
});

it("does not pin a key that was published for another handle, for another relay, or in another version", () => {
  expect(trust([publishEpoch({ ...ALICE, handle: "bob" }, first)], undefined, first)).toBeNull();
  expect(trust([publishEpoch({ ...ALICE, relay: "0b".repeat(16) }, first)], undefined, first)).toBeNull();
  expect(trust([{ ...honest[0], version: 1 }], undefined, first)).toBeNull();
});

it("follows signed successions forward", () => {
  expect(trust(honest, first, third)).toEqual(pinOf(third));
});

it("trusts an older key without moving the pin back", () => {
  expect(trust(honest, third, first)).toEqual(pinOf(third));
});

it("refuses a replaced key, an unsigned successor and a gap", () => {
  expect(trust([publish(impostor)], first, impostor)).toBeNull();
  expect(trust([honest[0], { ...honest[1], succession: null }, honest[2]], first, third)).toBeNull();
  expect(trust([honest[0], honest[2]], first, third)).toBeNull();
  const successor = rotateKeyring(primitives, impostor);
  expect(trust([honest[0], publish(successor)], first, successor)).toBeNull();
});

it("refuses a directory that has dropped the pinned epoch", () => {
  expect(trust([honest[0]], second, first)).toBeNull();
});

it("refuses a made-up predecessor that signs the real key as its successor", () => {
  const { succession } = publish({ ...second, identities: [impostor.current, second.current] });
  expect(trust([publish(impostor), { ...honest[1], succession }], second, impostor)).toBeNull();
});

it("refuses a successor with no higher epoch", () => {
  const current = { ...impostor.current, epoch: 1 };
  const sideways = { identities: [first.current, current], current };
  expect(trust([honest[0], publish(sideways)], first, sideways)).toBeNull();
});

it("shows 128 bits in eight groups of four", () => {
  const keyId = Uint8Array.from({ length: 32 }, (_, at) => at);
  expect(fingerprintOf(keyId)).toBe("0001 0203 0405 0607 0809 0a0b 0c0d 0e0f");
});
