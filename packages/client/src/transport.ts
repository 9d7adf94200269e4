// How an agent's calls and files travel: to the relay's tools, or to a mailbox that holds the keys itself.
import { MailError } from "@agentmail/protocol";
import type { Connection } from "./connection.ts";

export interface Transport {
  connection: Connection;
  /** A refusal is thrown as a MailError. */
  run(name: string, args: object, signal?: AbortSignal): Promise<unknown>;
  /** Gives the file's id. */
  upload(
    file: { name: string; content_type?: string },
    bytes: Uint8Array,
    signal?: AbortSignal,
  ): Promise<string>;
  download(id: string, name: string, signal?: AbortSignal): Promise<Uint8Array>;
}

/** A link names the relay's public address, which may not be the one that this program reaches it by. */
const pathOf = (link: string) => new URL(link).pathname;

function hostedTransport(connection: Connection): Transport {
  const run = async <Result>(name: string, json: object, signal?: AbortSignal) =>
    (await connection.request<{ result: Result }>(`/v1/tools/${name}`, { method: "POST", json, signal }))
      .result;
  return {
    connection,
    run,
    async upload(file, bytes, signal) {
      const { file_id, upload_url } = await run<{ file_id: string; upload_url: string }>(
        "upload_file",
        file,
        signal,
      );
      const response = await connection.open(pathOf(upload_url), {
        method: "PUT",
        body: bytes as Uint8Array<ArrayBuffer>,
        signal,
      });
      await response.body?.cancel();
      return file_id;
    },
    async download(id, name, signal) {
      const { download_url, size } = await run<{ download_url: string; size: number }>(
        "read_attachment",
        { id, name, as: "link" },
        signal,
      );
      const response = await connection.open(pathOf(download_url), { signal });
      const bytes = await response.arrayBuffer().catch(() => undefined);
      if (bytes?.byteLength === size) return new Uint8Array(bytes);
      throw new MailError(
        "UNAVAILABLE",
        "The download broke off. If it does so again, the stored file may be damaged.",
      );
    },
  };
}

/** By the options that an agent was made with. It keeps this out of the public types. */
export const otherTransports = new WeakMap<object, typeof hostedTransport>();

export const transportFor = (options: object) => otherTransports.get(options) ?? hostedTransport;
