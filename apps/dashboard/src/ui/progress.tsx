import { Download, type LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ActionButton } from "./button.tsx";
import { downloadAttachment } from "./download.ts";

export const ProgressBar = ({ label, done, total }: { label: string; done: number; total: number }) => (
  <progress aria-label={label} value={done} max={total} />
);

interface DownloadButtonProps {
  name: string;
  size: number;
  fetchFile(onProgress: (bytes: number) => void): Promise<BlobPart>;
  icon?: LucideIcon;
  /** Without any, it is labelled by the file's name. */
  children?: ReactNode;
}

/** The browser is given the file only once it is whole. */
export function DownloadButton({ name, size, fetchFile, icon = Download, children }: DownloadButtonProps) {
  const [done, setDone] = useState<number>();
  const save = async () =>
    downloadAttachment(name, await fetchFile(setDone).finally(() => setDone(undefined)));
  return (
    <ActionButton
      icon={icon}
      title="Download"
      aria-label={children ? undefined : `Download ${name}`}
      action={save}
    >
      {children}
      {done !== undefined && done < size && <ProgressBar label="Downloading" done={done} total={size} />}
    </ActionButton>
  );
}
