// What the bridge needs of Google Drive, where it sees only the files that it made. A refusal is a ProviderError.
import type { GivenFile } from "@agentmail/reader";

/** Its name is from outside, and has yet to pass the pipeline. */
export interface DriveFile {
  ref: string;
  name: string;
  contentType: string;
  /** Null for a folder, and where Drive gives none. */
  size: number | null;
  modifiedAt: number;
  isFolder: boolean;
}

export interface DriveProvider {
  /** Signs in and reads, and changes nothing. */
  check(): Promise<void>;
  /** Most recently changed first, without what is in Trash. `name` is any text, and matches as Drive does, by a word's start. */
  list(
    name: string | undefined,
    page: { offset: number; limit: number },
  ): Promise<{ files: DriveFile[]; hasMore: boolean }>;
  /** Undefined if it is gone or in Trash. */
  describe(ref: string): Promise<DriveFile | undefined>;
  /** One of Google's own documents comes as text, or as CSV. A larger file is `refused`. */
  read(file: DriveFile, maxBytes: number): Promise<GivenFile>;
  /** A `ref` that no file has yet. */
  reserve(): Promise<string>;
  /** One `ref` never makes two files. Of its errors, only `in_doubt` leaves it possible that the file was made. */
  upload(ref: string, file: GivenFile): Promise<DriveFile>;
  /** It is not deleted for good. It throws `item_missing` if it is gone. */
  trash(ref: string): Promise<void>;
}
