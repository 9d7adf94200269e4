// A request, as one message or several.
import type { BridgeAction } from "@agentmail/protocol";
import { firstCharacters } from "@agentmail/protocol";
import { type HeldRequest, ruleOf } from "../../store/requests.ts";
import { exposedLine, framed, quoteText, quoteValue, type Text } from "./text.ts";

/** Of Telegram's 4,096, the rest is for the heading, the link and the outcome. */
const BLOCK_UNITS = 3_200;
const MOST_PARTS = 6;

export const shortName = ({ id }: HeldRequest) => `Request ${id.slice(-6)}`;

function headingOf(request: HeldRequest): string {
  const rule = ruleOf(request);
  const wish = rule
    ? `the rule ${rule.name} has drafted a reply`
    : `the agent ${request.agent} asks for ${request.tool}`;
  return `${shortName(request)}: ${wish}.`;
}

function linesOf({ title, fields, text, appended }: BridgeAction): string[] {
  // What is cut here would not fit anyway, and so never counts as whole.
  const start = (whole: string) => firstCharacters(whole, 2 * MOST_PARTS * BLOCK_UNITS);
  return [
    ...quoteValue(title),
    ...fields.flatMap(([label, values]) => [
      `${exposedLine(label)}:`,
      ...values.map(start).flatMap(quoteValue),
    ]),
    ...(text === null ? [] : ["Text:", ...quoteText(start(text))]),
    ...(appended ? ["Below it:", ...quoteText(start(appended))] : []),
  ];
}

function blocksOf(lines: string[]): string[][] {
  const blocks: string[][] = [];
  let room = 0;
  for (const line of lines) {
    if (line.length >= room) {
      blocks.push([]);
      room = BLOCK_UNITS;
    }
    blocks.at(-1)?.push(line);
    room -= line.length + 1;
  }
  return blocks;
}

export interface Preview {
  parts: Text[];
  isWhole: boolean;
}

export const withoutPreview = (request: HeldRequest, url: string): Preview => ({
  parts: [framed(headingOf(request), [], `Read it here: ${url}`)],
  isWhole: false,
});

export function previewOf(request: HeldRequest, url: string): Preview {
  const heading = headingOf(request);
  const blocks = blocksOf(linesOf(request.action));
  if (blocks.length > MOST_PARTS) {
    const rest = `This is only the start. Read all of it here: ${url}`;
    return { parts: [framed(heading, blocks[0] ?? [], rest)], isWhole: false };
  }
  const parts = blocks.map((block, at) =>
    framed(
      blocks.length > 1 ? `${heading} Part ${at + 1} of ${blocks.length}.` : heading,
      block,
      at === blocks.length - 1 ? `Its page: ${url}` : "",
    ),
  );
  return { parts, isWhole: true };
}
