// What `read_attachment` gives of a file other than its exact text, for a mailbox and for a bridge.
import { MailError, type ToolArguments } from "@agentmail/protocol";
import { CONTENT_BYTES, fitFile, jsonBytes } from "../fit.ts";
import { pictureTypeOf } from "./picture.ts";

/** Enough for a model to see that it is base64, and little enough to cost it nothing. */
export const FIRST_PIECE = 400;

type Wanted = ToolArguments<"read_attachment">;

export const wantsLines = ({ query, line }: Wanted) => query !== undefined || line !== undefined;

export function requireOneView(args: Wanted): void {
  const asked = [
    args.as && '"as"',
    wantsLines(args) && (args.query ? '"query"' : '"line"'),
    args.offset > 0 && '"offset"',
  ];
  const [first, second] = asked.filter(Boolean);
  if (second)
    throw new MailError("VALIDATION_ERROR", `${first} and ${second} do not go together. Leave one out.`);
}

/** `start` is the file's first bytes, or all of them. */
export function withBetterWay<File extends { size: number; warnings?: string[] }>(
  described: File,
  start: Uint8Array,
  howToGet: string,
  size = described.size,
) {
  const characters = 4 * Math.ceil(size / 3);
  const isPicture = pictureTypeOf(start) !== undefined;
  const better = isPicture
    ? 'To see this picture, call again with as: "image".'
    : `${howToGet}, or search text in it with "query".`;
  return {
    ...described,
    read_as: isPicture ? ("image" as const) : undefined,
    warnings: [...(described.warnings ?? []), `In base64 it has ${characters} characters. ${better}`],
  };
}

/** A model learns at little cost that there is a better way, and a program just follows `next_offset`. */
export function fitBase64<File extends { size: number; warnings?: string[] }>(
  described: File,
  content: Uint8Array,
  offset: number,
  howToGet: string,
) {
  const characters = 4 * Math.ceil(content.length / 3);
  const advised = withBetterWay(described, content, howToGet, content.length);
  const isLong = characters > CONTENT_BYTES - jsonBytes(described);
  if (!isLong && (!advised.read_as || characters > CONTENT_BYTES - jsonBytes(advised)))
    return fitFile(described, content, offset);
  return fitFile(advised, content, offset, isLong && offset === 0 ? FIRST_PIECE : undefined);
}
