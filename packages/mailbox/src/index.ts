export { noSuchAttachment, openAttachment } from "./attachments.ts";
export { browse } from "./browse.ts";
export { callTool, requestIdIn, runTool } from "./call-tool.ts";
export { decodeBody, decodeSummary, encodeParts, encodeSummary, replySubject } from "./content.ts";
export { Correspondents } from "./correspondents.ts";
export {
  isDamage,
  type StorageTrouble,
  storageTroubleOf,
  toMailError,
  unlessWriteRefused,
} from "./faults.ts";
export { CONTENT_BYTES, countFitting, fitFile, fitText, jsonBytes, requireOffset } from "./fit.ts";
export { presentHeld, presentUnsent, previewBody } from "./gate.ts";
export { liveCall, openJson, sealJson } from "./live/envelopes.ts";
export type { Aliases, Keychain, Mailbox, Pins } from "./mailbox.ts";
export { noticeFor } from "./notice.ts";
export { acknowledgementOf, handlesIn } from "./present.ts";
export { fold } from "./search/fold.ts";
export { parseTerms, snippetOf, splitTerms } from "./search/query.ts";
export type { Patience } from "./tools/handler.ts";
