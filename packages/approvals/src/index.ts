export {
  approvalChallenge,
  batchChallenge,
  bridgeActionBytes,
  bridgeExecutor,
  type Consent,
  endorsementChallenge,
  envelopeDigest,
  mailAction,
  relayExecutor,
  shownDigest,
  signedFor,
} from "./challenge.ts";
export { expose, type Piece, written } from "./expose.ts";
export { exposeValue } from "./expose-value.ts";
export { fileHash } from "./file-hash.ts";
export { countGaps, splitAtGaps } from "./gaps.ts";
export { spellOut } from "./spell-out.ts";
export { canBecome, isOpen, whenOverdue } from "./states.ts";
