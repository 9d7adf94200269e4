import { Pencil, Undo2 } from "lucide-react";
import { useState } from "react";
import { Button, Field } from "../ui/index.ts";
import { problemWith } from "./edits.ts";

interface Props {
  original: string;
  edit: string | undefined;
  /** While a passkey signs, the text on the screen must stay the one that it was given. */
  isLocked: boolean;
  onEdit(text: string | undefined): void;
}

/** A text area can scroll and hide characters, so the whole text is still shown below it. */
export function TextEditor({ original, edit, isLocked, onEdit }: Props) {
  const [wasOpenedHere, setOpenedHere] = useState(false);
  const isOpen = edit !== undefined;
  function toggle(): void {
    setOpenedHere(true);
    onEdit(isOpen ? undefined : original);
  }
  return (
    <>
      <div className="actions">
        <Button icon={isOpen ? Undo2 : Pencil} disabled={isLocked} onClick={toggle}>
          {isOpen ? "Discard the edit" : "Edit"}
        </Button>
      </div>
      {isOpen && (
        <Field
          name="text"
          label="Your text"
          rows={8}
          dir="auto"
          autoFocus={wasOpenedHere}
          value={edit}
          readOnly={isLocked}
          onText={onEdit}
          problem={problemWith(edit)}
          hint="Your passkey signs it as it is shown below."
        />
      )}
    </>
  );
}
