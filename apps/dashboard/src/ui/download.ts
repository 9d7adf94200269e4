export function download(name: string, type: string, parts: BlobPart[]): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts, { type }));
  link.download = name;
  link.click();
  // The browser reads the blob after this returns.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Never under the sender's type, or the browser might show it as a page of this origin. */
export const downloadAttachment = (name: string, bytes: BlobPart) =>
  download(name, "application/octet-stream", [bytes]);
