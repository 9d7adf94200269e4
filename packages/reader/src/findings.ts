import { READING_LIMITS } from "./limits.ts";
import { WARNINGS, type Warning } from "./warnings.ts";

/** Collects what one reading left out, and what it has to say about that. */
export class Findings {
  readonly #warnings = new Set<Warning>();
  #hidden = "";

  get warnings(): string[] {
    return [...this.#warnings];
  }

  get hidden(): string {
    return this.#hidden.trim();
  }

  warn(warning: Warning): void {
    this.#warnings.add(warning);
  }

  /** Keeps dropped text for the guard, without a warning. */
  setAside(text: string): void {
    const room = READING_LIMITS.fileCharacters - this.#hidden.length;
    if (room > 0 && text) this.#hidden += `${text.slice(0, room - 1)}\n`;
  }

  hide(text: string): void {
    // Spacers and padding are hidden too, but say nothing.
    if (!/[\p{L}\p{N}\u{e0020}-\u{e007e}]/u.test(text)) return;
    this.warn(WARNINGS.hiddenText);
    this.setAside(text);
  }

  cut(text: string, length: number): string {
    if (text.length <= length) return text;
    this.warn(WARNINGS.cut);
    return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
  }
}
