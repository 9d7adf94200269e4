import { orElse } from "@agentmail/protocol";
import { color, serializeRGB } from "@csstools/css-color-parser";
import { isFunctionNode, isWhitespaceNode, parseComponentValue } from "@csstools/css-parser-algorithms";
import { tokenize } from "@csstools/css-tokenizer";
import { blend, clampRgb, type Rgb, rgb, wcagContrast } from "culori";

/** Each part is from 0 to 1. */
export type Colour = Required<Rgb>;

export const WHITE: Colour = { mode: "rgb", r: 1, g: 1, b: 1, alpha: 1 };
export const BLACK: Colour = { ...WHITE, r: 0, g: 0, b: 0 };
/** WCAG contrast. #eee on white has 1.16, and the palest small print in use, #ccc, has 1.6. */
const LEAST_CONTRAST = 1.2;
/** In any one channel. Red on green has little contrast of brightness, and is plain to see. */
const PLAIN_DIFFERENCE = 0.19;

/** As they are in light mode. */
const SYSTEM_COLOURS = new Map([
  ...["canvas", "window", "field", "highlighttext"].map((name) => [name, "white"] as const),
  ...["canvastext", "fieldtext", "buttontext"].map((name) => [name, "black"] as const),
]);

/** One that is mixed, derived from another, or has calc() in it. */
function computed(text: string): Rgb | undefined {
  const value = text.includes("(") ? parseComponentValue(tokenize({ css: text })) : undefined;
  if (!value || !isFunctionNode(value)) return undefined;
  if (value.getName() === "light-dark") {
    const light = value.value.find((part) => !isWhitespaceNode(part));
    return light && parseColour(light.toString());
  }
  const data = color(value);
  return data ? rgb(serializeRGB(data).toString()) : undefined;
}

/** `text` is in lower case. */
export function parseColour(text: string): Colour | undefined {
  // culori takes hex digits without their "#", and throws at some malformed functions. A browser skips both.
  if (/^[\da-f]+$/.test(text)) return undefined;
  const colour = orElse(() => rgb(SYSTEM_COLOURS.get(text) ?? text) ?? computed(text), undefined);
  return colour && { alpha: 1, ...clampRgb(colour) };
}

export const paintOver = (top: Colour, below: Colour, opacity = 1): Colour => ({
  ...blend([below, { ...top, alpha: top.alpha * opacity }]),
  alpha: 1,
});

export function blendsIn(text: Colour, background: Colour, opacity = 1): boolean {
  const painted = paintOver(text, background, opacity);
  const differs = (channel: "r" | "g" | "b") =>
    Math.abs(painted[channel] - background[channel]) > PLAIN_DIFFERENCE;
  return !(["r", "g", "b"] as const).some(differs) && wcagContrast(painted, background) < LEAST_CONTRAST;
}

export const formatRgb = ({ r, g, b, alpha }: Colour) => `rgb(${r * 255} ${g * 255} ${b * 255} / ${alpha})`;
