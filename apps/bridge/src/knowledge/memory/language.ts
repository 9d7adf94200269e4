/** With fewer, the detector is sure of too much. A character of Chinese or Japanese says as much as several. */
const FEWEST_BYTES = 24;
const NO_LANGUAGE = /\[[A-Z_]+_\d+\]|\S{1,200}@\S+|https?:\/\/\S+/g;

/** As ISO 639-1, or null if unsure. The detector's tables load at their first use. */
export async function languageOf(text: string): Promise<string | null> {
  const prose = text.slice(0, 2_000).replace(NO_LANGUAGE, " ");
  if (Buffer.byteLength(prose.replace(/[^\p{L}\p{M}]/gu, "")) < FEWEST_BYTES) return null;
  const { eld } = await import("eld/extrasmall");
  const result = eld.detect(prose);
  return result.isReliable() ? result.language || null : null;
}
