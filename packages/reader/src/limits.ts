const MIB = 1024 * 1024;

/** What the reader takes on. Whatever lies beyond a limit is left out, with a warning. */
export const READING_LIMITS = {
  messageBytes: 36 * MIB,
  headerBytes: 256 * 1024,
  parts: 1_000,
  /** Of messages attached to messages, whose text is given with the outermost. */
  attachedMessageDepth: 5,
  /** Of a message's text and HTML parts together, or of one text file, before decoding. */
  textBytes: 4 * MIB,
  bodyCharacters: 2_000_000,
  fileCharacters: 1_000_000,
  htmlNodes: 150_000,
  htmlDepth: 600,
  /** Tries of a style rule on an element. */
  styleMatches: 1_000_000,
  /** Really inflated from one DOCX or XLSX file, whatever it declares. */
  inflatedBytes: 32 * MIB,
  archiveEntries: 5_000,
  pdfPages: 1_000,
} as const;
