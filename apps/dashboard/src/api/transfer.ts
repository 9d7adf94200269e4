// Files as plain bytes, with their progress. They have no time limit, since a slow line needs minutes for one.
import { failureIn, open } from "@agentmail/client/http";
import { MailError, PASSKEY_CHECK_HEADER } from "@agentmail/protocol";
import { asAccount, FAILURES, passkeyCheck } from "./request.ts";

/** Takes the bytes that have passed so far. */
export type OnProgress = (bytes: number) => void;

/** Not by `fetch`, which tells nothing of an upload's progress. */
function put<Reply>(path: string, content: Blob, onProgress: OnProgress): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", path);
    request.responseType = "json";
    if (passkeyCheck.proof) request.setRequestHeader(PASSKEY_CHECK_HEADER, passkeyCheck.proof);
    request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onloadend = () =>
      request.status === 200 && request.response
        ? resolve(request.response)
        : reject(failureIn(request.response, request.status, FAILURES));
    request.send(content);
  });
}

export const putFile = <Reply>(path: string, content: Blob, onProgress: OnProgress) =>
  asAccount(() => put<Reply>(`/v1/account${path}`, content, onProgress));

/** The whole file, or an error. */
export function getFile(path: string, size: number, onProgress: OnProgress): Promise<Blob> {
  return asAccount(async () => {
    const response = await open(`/v1/account${path}`, {}, FAILURES);
    let received = 0;
    const counting = new TransformStream<Uint8Array, Uint8Array>({
      transform(piece, stream) {
        received += piece.length;
        onProgress(received);
        stream.enqueue(piece);
      },
    });
    const content = await new Response(response.body?.pipeThrough(counting)).blob().catch(() => null);
    if (content?.size === size) return content;
    throw new MailError(
      "UNAVAILABLE",
      "The download broke off, so nothing was saved. Try again. If it breaks again, the stored file may be damaged.",
    ).about(CUT_DOWNLOAD);
  });
}

/** The `field` of that error. A relay can report damage in the middle of a file only by hanging up. */
export const CUT_DOWNLOAD = "download";
