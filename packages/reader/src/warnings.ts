/** All that the reader ever says about a message. None of it quotes the message. */
export const WARNINGS = {
  hiddenText: "Text that a person reading this would not see was left out.",
  invisibleCharacters: "Invisible characters were removed.",
  undecodable: "Some characters could not be decoded.",
  guessedCharset: "The character set was missing or unknown, and had to be guessed.",
  cut: "This is too long or too intricate to read in full, so its end is missing.",
  partlyFetched: "Only the start of this message was fetched, so text and attachments may be missing.",
  brokenStructure: "The message's structure is broken, so parts of it may be missing or garbled.",
  plainAlternative: "The HTML version has no text. This is the plain version, which most mail programs hide.",
  encrypted: "The content is encrypted, and cannot be read here.",
  addressInName: "The sender's display name holds an address other than the one that the message is from.",
  unreadableFrom: "The sender has no whole address, so the message cannot be answered.",
  formulaWithoutResult: "Some formulas were saved without their results, and are shown as formulas.",
  ambiguousFrom: "The message names more than one sender.",
  shortenedLinks:
    'Long links were shortened, and end in "…". Read the message with detail "full" to get them whole.',
  unreadableMessage: "The message could not be read.",
  unreadableFile: "The file could not be read: it is damaged, or not what its name says.",
  tooCostly: "Reading this takes more time or memory than is allowed, so it was given up.",
  noTextLayer: "The PDF has no text; it may be a scan.",
} as const;

export type Warning = (typeof WARNINGS)[keyof typeof WARNINGS];
