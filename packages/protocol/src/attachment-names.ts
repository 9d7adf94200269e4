// Apart from the schemas, so that the dashboard can check a file without loading zod.
import { LIMITS } from "./limits.ts";
import { countCharacters } from "./text.ts";

const NOT_IN_A_NAME = /[/\\\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]/u;
const MEDIA_TYPE = /^(?=[ -~]{3,128}$)[\w.+-]+\/[\w.+-]+ *(;.*)?$/;

/** A name that no reader can take for a path. */
export const isAttachmentName = (name: string) =>
  /[^.\s]/.test(name) &&
  !NOT_IN_A_NAME.test(name) &&
  countCharacters(name) <= LIMITS.attachmentNameCharacters;

export const isMediaType = (type: string) => MEDIA_TYPE.test(type);

/** Names that some file system would take for one file are the same. */
export const nameKey = (name: string) => name.trim().normalize().toLowerCase();
