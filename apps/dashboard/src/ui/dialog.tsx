import { X } from "lucide-react";
import { type ReactNode, use, useId, useLayoutEffect, useRef, useState } from "react";
import { refresh } from "../api/queries.ts";
import { Button, type ButtonProps } from "./button.tsx";
import { BusyContext, Form, type FormProps } from "./form.tsx";

interface DialogProps {
  title: string;
  wide?: boolean;
  /** Only its own buttons close it, because it shows something once. */
  insistent?: boolean;
  onClose(): void;
  children: ReactNode;
}

/**
 * Open for as long as it is rendered. The browser keeps the focus inside. It cannot be dismissed while a form in
 * it is at work, which would look like cancelling and hide the outcome.
 */
export function Dialog({ title, wide, insistent, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  const [busy, setBusy] = useState(false);
  const held = busy || insistent;
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    const firstField = dialog?.querySelector<HTMLElement>(".control > :is(input, textarea)");
    (firstField ?? dialog?.querySelector("h2"))?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={wide ? "wide" : undefined}
      aria-labelledby={id}
      onCancel={(event) => held && event.preventDefault()}
      onClose={({ target, currentTarget: dialog }) => {
        if (target !== dialog || dialog.open || !dialog.isConnected) return;
        // A second Escape closes it whatever the page says.
        if (held) dialog.showModal();
        else onClose();
      }}
    >
      <div className="dialog-head">
        <h2 id={id} tabIndex={-1}>
          {title}
        </h2>
        {!insistent && <Button tone="quiet" icon={X} aria-label="Close" disabled={busy} onClick={onClose} />}
      </div>
      <BusyContext value={{ busy, setBusy }}>
        <div className="stack">{children}</div>
      </BusyContext>
    </dialog>
  );
}

interface DialogButtonProps {
  label: string;
  button?: ButtonProps;
  title: string;
  wide?: boolean;
  children(close: () => void): ReactNode;
}

export function DialogButton({ label, button, title, wide, children }: DialogButtonProps) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <Button
        {...button}
        aria-haspopup="dialog"
        onClick={(event) => {
          button?.onClick?.(event);
          setOpen(true);
        }}
      >
        {label}
      </Button>
      {open && (
        <Dialog title={title} wide={wide} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

function CancelButton({ close, label }: { close(): void; label: string }) {
  return (
    <Button disabled={use(BusyContext)?.busy} onClick={close}>
      {label}
    </Button>
  );
}

/** A button that asks first. On success the dialog closes and the screen is brought up to date. */
export function FormButton(props: Omit<DialogButtonProps, "children"> & FormProps & { dismiss?: string }) {
  const { dismiss = "Cancel", label, button, title, wide, done, onSubmit, ...form } = props;
  const [isDone, setIsDone] = useState(false);
  return (
    <>
      {done && (
        <span role="status" className="success-text">
          {isDone && done}
        </span>
      )}
      <DialogButton
        label={label}
        button={{ tone: form.tone, ...button, onClick: () => setIsDone(false) }}
        title={title}
        wide={wide}
      >
        {(close) => (
          <Form
            {...form}
            aside={<CancelButton close={close} label={dismiss} />}
            onSubmit={async (values) => {
              await onSubmit(values);
              await refresh();
              close();
              setIsDone(true);
            }}
          />
        )}
      </DialogButton>
    </>
  );
}
