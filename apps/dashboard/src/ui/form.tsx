// Forms whose errors appear beside their field. The inputs hold their own text, so a failure keeps it.
import { fieldError, MailError } from "@agentmail/protocol";
import {
  type ComponentProps,
  createContext,
  type ReactNode,
  use,
  useEffect,
  useId,
  useRef,
  useState,
} from "react";
import { Button, type ButtonProps } from "./button.tsx";
import { ErrorText, messageOf } from "./states.tsx";

export type Values = Record<string, string | undefined>;

interface Failure {
  message: string;
  /** Only if the form has it. */
  field?: string;
}

const FailureContext = createContext<Failure | null>(null);

/** What is typed while a form is at work would be erased, or called saved, when it succeeds. */
const FrozenContext = createContext(false);

/** How a form tells the dialog around it that it is at work. */
export const BusyContext = createContext<{ busy: boolean; setBusy(busy: boolean): void } | null>(null);

export function useFieldError(name: string | undefined): string | undefined {
  const failure = use(FailureContext);
  return name && failure?.field === name ? failure.message : undefined;
}

function controlNamed(form: HTMLFormElement | null, name: string | undefined) {
  return name ? form?.querySelector<HTMLElement>(`[name="${CSS.escape(name)}"]`) : null;
}

function readValues(form: HTMLFormElement): Values {
  for (const control of form.querySelectorAll<HTMLInputElement>("[required]")) {
    if (control.value.trim() === "") throw fieldError(control.name, "Fill this in.");
  }
  return Object.fromEntries(new FormData(form)) as Values;
}

export interface FormProps {
  submit: string;
  tone?: ButtonProps["tone"];
  icon?: ButtonProps["icon"];
  /** Said once it has succeeded. */
  done?: string;
  /** Beside the submit button. */
  aside?: ReactNode;
  inline?: boolean;
  /** Closing its dialog really does stop it. */
  interruptible?: boolean;
  /** It looks after what is typed while it is at work. The fields of other forms take no text then. */
  keepsTyping?: boolean;
  onSubmit(values: Values): Promise<unknown>;
  children?: ReactNode;
}

export function Form({
  submit,
  tone = "primary",
  icon,
  done,
  aside,
  inline,
  interruptible,
  keepsTyping,
  onSubmit,
  children,
}: FormProps) {
  const ref = useRef<HTMLFormElement>(null);
  const dialog = use(BusyContext);
  const [phase, setPhase] = useState<"editing" | "busy" | "done">("editing");
  const [failure, setFailure] = useState<Failure | null>(null);
  useEffect(() => controlNamed(ref.current, failure?.field)?.focus(), [failure]);

  async function send(form: HTMLFormElement): Promise<void> {
    setFailure(null);
    setPhase("busy");
    dialog?.setBusy(!interruptible);
    try {
      await onSubmit(readValues(form));
      setPhase("done");
    } catch (error) {
      const field = error instanceof MailError && controlNamed(form, error.field) ? error.field : undefined;
      setFailure({ message: messageOf(error), field });
      setPhase("editing");
    }
    dialog?.setBusy(false);
  }

  return (
    <form
      ref={ref}
      className={inline ? "form inline" : "form"}
      noValidate
      onInput={({ target }) => {
        if (phase === "done") setPhase("editing");
        if (failure?.field && (target as HTMLInputElement).name === failure.field) setFailure(null);
      }}
      onSubmit={(event) => {
        event.preventDefault();
        if (phase !== "busy") void send(event.currentTarget);
      }}
    >
      <FailureContext value={failure}>
        <FrozenContext value={phase === "busy" && !keepsTyping}>{children}</FrozenContext>
      </FailureContext>
      {failure && !failure.field && <ErrorText>{failure.message}</ErrorText>}
      <div className="form-actions">
        <Button type="submit" tone={tone} icon={icon} busy={phase === "busy"}>
          {submit}
        </Button>
        {aside}
        {done && (
          <span role="status" className="success-text">
            {phase === "done" && done}
          </span>
        )}
      </div>
    </form>
  );
}

type InputProps = Omit<ComponentProps<"input"> & ComponentProps<"textarea">, "ref" | "onChange">;

interface FieldProps extends InputProps {
  name: string;
  label: string;
  hint?: ReactNode;
  /** Shown until the form has an error of its own for this field. */
  problem?: string | null;
  suffix?: string;
  /** For handles, codes and addresses, which a phone must not correct. */
  verbatim?: boolean;
  onText?(text: string): void;
}

/** With `rows`, it takes several lines. */
export function Field({ label, hint, problem, suffix, verbatim, onText, ...input }: FieldProps) {
  const id = useId();
  const frozen = use(FrozenContext);
  // The relay names an argument as programs know it.
  const error = (useFieldError(input.name) ?? problem)?.replace(`"${input.name}" `, `${label} `);
  const Control = input.rows ? "textarea" : "input";
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <div className="control">
        <Control
          id={id}
          autoComplete="off"
          readOnly={frozen}
          aria-invalid={error ? true : undefined}
          aria-describedby={error || hint ? `${id}-note` : undefined}
          onChange={(event) => onText?.(event.target.value)}
          {...(verbatim && { autoCapitalize: "none", autoCorrect: "off", spellCheck: false })}
          {...input}
        />
        {suffix && <span className="suffix">{suffix}</span>}
      </div>
      {error && <ErrorText id={`${id}-note`}>{error}</ErrorText>}
      {!error && hint && (
        <p id={`${id}-note`} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}
