// The owner's edits, by request. They are kept with unsent mail, and last as long.
import { toUtf8 } from "@agentmail/crypto";
import { type ApprovalDetail, LIMITS } from "@agentmail/protocol";
import { useState } from "react";
import { draftStore } from "../mail/drafts.ts";

const edits = draftStore<string>();

export const editOf = (id: string): string | undefined => edits.get(id);

export function keepEdit(id: string, text: string | undefined): void {
  if (text === undefined) edits.delete(id);
  else edits.set(id, text);
}

/** Undefined while the editor is closed. */
export function useEdit(id: string) {
  const [edit, setEdit] = useState(editOf(id));
  function change(text: string | undefined): void {
    keepEdit(id, text);
    setEdit(text);
  }
  return [edit, change] as const;
}

/** So that no passkey is asked for a text that the relay would refuse. */
export function problemWith(text: string): string | null {
  if (text.trim() === "") return "The text is empty. Write something, or reject the request.";
  return toUtf8(text).length > LIMITS.bodyBytes
    ? `The text is over ${LIMITS.bodyBytes} bytes. Shorten it.`
    : null;
}

/** The one value that is both drawn and signed. */
export function asShown(request: ApprovalDetail, edit: string | undefined) {
  const { action } = request;
  const isEdited = action?.editable === true && edit !== undefined && edit !== action.text;
  return { request: isEdited ? { ...request, action: { ...action, text: edit } } : request, isEdited };
}
