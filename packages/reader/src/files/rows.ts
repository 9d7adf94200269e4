import { READING_LIMITS } from "../limits.ts";

/** A row as every table is shown: on one line, with " | " between its cells. */
export function rowToLine(cells: string[]): string {
  let room: number = READING_LIMITS.fileCharacters;
  const shown = cells.slice(0, cells.findLastIndex((cell) => cell?.trim()) + 1).map((cell) => {
    // A workbook can put one long string into thousands of cells.
    const start = cell.slice(0, room);
    room -= start.length;
    return start
      .trim()
      .replace(/[\r\n]+/g, " / ")
      .replaceAll("|", "\\|");
  });
  return shown.join(" | ").trim();
}
