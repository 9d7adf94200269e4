import { counted, Notice } from "../ui/index.ts";
import type { ExportResult, LeftOut } from "./export-mail.ts";

const REASONS: [LeftOut, string][] = [
  ["passphrase_not_given", "Left out, because no passphrase was given"],
  ["local_custody", "Left out, because the keys are on another machine"],
];

/** `isRecorded` says whether Activity has it. */
export function ExportOutcome({
  complete,
  counts,
  left_out,
  isRecorded,
}: ExportResult & { isRecorded: boolean }) {
  const { exported, trimmed, unreadable, unreadable_files } = counts;
  const remarks = [
    ...REASONS.map(([wanted, why]) => {
      const addresses = left_out.filter(({ reason }) => reason === wanted).map(({ address }) => address);
      return addresses.length > 0 && `${why}: ${addresses.join(", ")}.`;
    }),
    unreadable > 0 &&
      `Unreadable, for a failed check or a sender's changed key: ${counted(unreadable, "message")}, listed without content.`,
    unreadable_files > 0 && `Unreadable: ${counted(unreadable_files, "attached file")}, listed by name.`,
    trimmed > 0 && `Trimmed earlier to make room: ${counted(trimmed, "sent message")}, saved as far as kept.`,
    !isRecorded && "The relay could not note this export in Activity.",
  ].filter((remark) => remark !== false);
  return (
    <>
      <p className={complete ? "success-text" : undefined}>
        <strong>{complete ? "Saved" : "Saved only in part"}:</strong> {counted(exported, "message")} exported.
      </p>
      {remarks.map((remark) => (
        <Notice key={remark} tone={complete ? "info" : "warning"}>
          {remark}
        </Notice>
      ))}
    </>
  );
}
