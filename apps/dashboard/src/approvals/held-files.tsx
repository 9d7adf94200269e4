import { fileHash } from "@agentmail/approvals";
import type { HeldMail } from "@agentmail/protocol";
import type { ComponentProps } from "react";
import { getFile, type OnProgress } from "../api/index.ts";
import { DownloadButton, formatBytes } from "../ui/index.ts";
import { Exposed } from "./exposed.tsx";

type LargeFile = HeldMail["files"][number];
type HeadProps = Omit<LargeFile, "id"> & Pick<ComponentProps<typeof DownloadButton>, "fetchFile">;

export function HeldFileHead({ name, content_type, size, sha256, fetchFile }: HeadProps) {
  return (
    <>
      <div className="held-file">
        <p>
          <strong>
            <Exposed text={name} />
          </strong>{" "}
          <span className="hint">
            {content_type}, {formatBytes(size)}
          </span>
        </p>
        <DownloadButton name={name} size={size} fetchFile={fetchFile} />
      </div>
      <p className="hint held-hash">SHA-256 {sha256}</p>
    </>
  );
}

export function HeldLargeFile({ requestId, file: { id, ...file } }: { requestId: string; file: LargeFile }) {
  /** The passkey signs the hash, so what the owner looks at has to be the file with that hash. */
  async function fetchFile(onProgress: OnProgress): Promise<Blob> {
    const content = await getFile(`/approvals/${requestId}/files/${id}`, file.size, onProgress);
    if (fileHash(new Uint8Array(await content.arrayBuffer())) === file.sha256) return content;
    throw new Error("The file that came does not have this hash, so it was not saved. Reject the request.");
  }
  return (
    <li className="stack tight">
      <HeldFileHead {...file} fetchFile={fetchFile} />
      <p className="hint">This is not shown here. Download it to see what it holds.</p>
    </li>
  );
}
