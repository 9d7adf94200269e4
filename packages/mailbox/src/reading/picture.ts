// A picture for a model. One that its provider refuses can end a whole conversation, so the bytes decide.
import { toBase64 } from "@agentmail/crypto";
import { MailError, orElse } from "@agentmail/protocol";
import { imageDimensionsFromData } from "image-dimensions";

/** The strictest of the large providers: 5 MB of base64, and 8,000 pixels a side. */
export const LARGEST_PICTURE = { bytes: 3_750_000, pixels: 8_000 };

/** The types that models take, by how their files start. A JPEG's size in pixels may come much later. */
const SIGNATURES = {
  "image/png": /^\x89PNG\r\n/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
};

export function pictureTypeOf(start: Uint8Array): string | undefined {
  const signature = String.fromCharCode(...start.subarray(0, 12));
  return Object.entries(SIGNATURES).find(([, pattern]) => pattern.test(signature))?.[0];
}

/** For a file whose bytes are not at hand. */
export const isPictureType = (type: string) => Object.hasOwn(SIGNATURES, type.toLowerCase());

interface Picture {
  size: number;
  read(): Uint8Array | Promise<Uint8Array>;
  /** How the file itself is fetched, as in `Download it with...`. */
  howToGet: string;
}

export async function showPicture({ size, read, howToGet }: Picture) {
  const tooLarge = (problem: string) =>
    new MailError(
      "MESSAGE_TOO_LARGE",
      `${problem}. ${howToGet} and shrink it, or ask its sender for a smaller one.`,
    );
  if (size > LARGEST_PICTURE.bytes)
    throw tooLarge(`The file has ${size} bytes, and a picture may have ${LARGEST_PICTURE.bytes}`);
  const content = await read();
  const content_type = pictureTypeOf(content);
  const found = content_type && orElse(() => imageDimensionsFromData(content), undefined);
  if (!content_type || !found || found.width * found.height === 0) {
    throw new MailError(
      "VALIDATION_ERROR",
      `By its bytes, the file is not a sound PNG, JPEG, GIF or WebP, which are the pictures that models take. If it is text, such as SVG, leave out "as". ${howToGet} and convert it, or ask its sender for a PNG.`,
    );
  }
  const { width, height } = found;
  if (Math.max(width, height) > LARGEST_PICTURE.pixels)
    throw tooLarge(
      `The picture has ${width} by ${height} pixels, and a side may have ${LARGEST_PICTURE.pixels}`,
    );
  return { content_type, width, height, image: toBase64(content) };
}
