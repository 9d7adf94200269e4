// Programs and archives, by name, by declared type and by their first bytes.

import type { AttachedFile, Reader } from "@agentmail/reader";
import { asBuffer } from "@agentmail/reader/bytes";

/** Each costs another reading of the message. */
const MOST_FILES = 20;

const ENDINGS = new Set(
  `ade adp apk app appimage application appx bash bat bin cgi chm cmd com command cpl deb desktop dll dmg elf exe gadget hta
  inf ins jar jnlp js jse ksh lnk mjs msc msi msix msp one php pif pkg pl ps1 psm1 py pyc rb reg rpm run scf scpt scr sh sys url
  vb vbe vbs wasm ws wsc wsf wsh xll zsh docm dotm ppam potm ppsm pptm xlam xlsb xlsm xltm
  7z ace arj bz2 cab cpio gz img iso lha lz lzh lzma rar tar tbz tbz2 tgz txz vhd vhdx wim xz z zip zipx zst
  eml msg mht mhtml`.split(/\s+/),
);
/** An attached message counts, as does Outlook's winmail.dat: either may hold anything. */
const TYPES =
  /^message\/(?:rfc822|global)$|macroenabled|[/.-](?:zip|gzip|bzip2?|tar|rar|xz|zstd|compressed|archive|executable|msdownload|dosexec|msi|sh|shellscript|javascript|iso9660|ms-tnef)(?:$|[-+])/i;
/** In hexadecimal. */
const SIGNATURES = [
  [
    "7f454c46",
    "feedface",
    "feedfacf",
    "cefaedfe",
    "cffaedfe",
    "cafebabe",
    "0061736d",
    "23212f",
    "2321202f",
    "4c0000000114",
  ],
  ["526172211a", "377abcaf271c", "1f8b08", "fd377a585a", "28b52ffd", "4d53434600", "789f3e22"],
].flat();

/** Office and OpenDocument files are zips too. Their members' names lie in the clear. */
function isDocument(name: string, bytes: Buffer): boolean {
  const isPackage = bytes.includes("[Content_Types].xml") || bytes.includes("vnd.oasis.opendocument");
  return isPackage && /\.(?:docx|xlsx|pptx|od[tspg])$/i.test(name) && !bytes.includes("vbaProject.bin");
}

function startsLikeOne(name: string, content: Uint8Array): boolean {
  const bytes = asBuffer(content);
  const start = bytes.toString("latin1", 0, 512);
  if (start.startsWith("PK\x03\x04")) return !isDocument(name, bytes);
  const hex = bytes.toString("hex", 0, 8);
  const isWindowsProgram = start.startsWith("MZ") && start.includes("\0");
  const isTarOrBzip = start.startsWith("ustar", 257) || /^BZh\d1AY/.test(start);
  return isWindowsProgram || isTarOrBzip || SIGNATURES.some((signature) => hex.startsWith(signature));
}

/** Windows drops the dots and spaces at a name's end. */
const isNamedAsOne = ({ name, contentType }: AttachedFile) =>
  ENDINGS.has(/\.([^.\s]+)[.\s]*$/.exec(name.toLowerCase())?.[1] ?? "") || TYPES.test(contentType);

export async function payloadSign(reader: Reader, raw: Uint8Array, files: AttachedFile[]) {
  const found = "It carries a program, an archive or another message.";
  if (files.some(isNamedAsOne)) return found;
  const unchecked = "It carries files that could not all be checked.";
  if (files.length > MOST_FILES) return unchecked;
  for (const { name } of files) {
    const file = await reader.attachment(raw, name);
    if (!file) return unchecked;
    if (startsLikeOne(name, file.content)) return found;
  }
  return undefined;
}
