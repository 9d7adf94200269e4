export { noSuchAttachment, openFile, readWhole } from "./attachments.ts";
export { browse } from "./browse.ts";
export { callTool, requestIdIn, runTool } from "./call-tool.ts";
export { decodeSummary, encodeParts, encodeSummary } from "./content.ts";
export { Correspondents } from "./correspondents.ts";
export {
  isDamage,
  type StorageTrouble,
  storageTroubleOf,
  toMailError,
  unlessWriteRefused,
} from "./faults.ts";
export { inlineAmong, type ListedAttachment, signedEntryOf, signsEveryFile } from "./files/listing.ts";
export { type ChunkSource, readLarge } from "./files/read-large.ts";
export { uploadFile } from "./files/upload.ts";
export { CONTENT_BYTES, countFitting, fitFile, fitText, jsonBytes, requireOffset } from "./fit.ts";
export { type Original, splitBody } from "./forward/originals.ts";
export { reviewOriginal } from "./forward/review.ts";
export { isSignedWith, sendersOf } from "./forward/verify.ts";
export { presentHeld, presentUnsent, previewBody } from "./gate.ts";
export { RELAY_CAN_READ } from "./human.ts";
export { liveCall, openJson, sealJson } from "./live/envelopes.ts";
export { asLarge } from "./live/hand-over.ts";
export {
  type Aliases,
  type Keychain,
  type LinkPurpose,
  type Mailbox,
  type Pins,
  requireKeyring,
} from "./mailbox.ts";
export { noticeFor } from "./notice.ts";
export { acknowledgementOf, handlesIn } from "./present.ts";
export { findLines } from "./reading/lines.ts";
export { showPicture } from "./reading/picture.ts";
export { fitBase64, wantsLines } from "./reading/views.ts";
export { replySubject } from "./reply-subject.ts";
export { fold } from "./search/fold.ts";
export { searchFolder } from "./search/folder.ts";
export { matchesAll, parseTerms, snippetOf, splitTerms } from "./search/query.ts";
export { openSubjects } from "./subjects.ts";
export { EVERYONE } from "./team.ts";
export type { WaitOptions } from "./tools/handler.ts";
