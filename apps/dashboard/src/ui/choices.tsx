import { Search } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { useAction } from "./button.tsx";
import { useFieldError } from "./form.tsx";
import { ErrorText, messageOf } from "./states.tsx";

interface Option<Value> {
  value: Value;
  label: string;
  description?: string;
  disabled?: boolean;
}

interface ChoiceProps<Value> {
  legend: string;
  /** In a form, the field whose error it shows. */
  name?: string;
  look: "cards" | "pills";
  options: readonly Option<Value>[];
  value: Value;
  onChange: (value: NoInfer<Value>) => void;
}

/** Radio buttons underneath, so that the arrow keys work. */
export function Choice<Value extends string>({
  legend,
  name,
  look,
  options,
  value,
  onChange,
}: ChoiceProps<Value>) {
  const group = useId();
  const error = useFieldError(name);
  return (
    <fieldset className={`choice ${look}`}>
      <legend className={look === "pills" ? "unseen" : undefined}>{legend}</legend>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type="radio"
            name={name ?? group}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
          <span className="choice-label">{option.label}</span>
          {option.description && <span className="hint">{option.description}</span>}
        </label>
      ))}
      {error && <ErrorText>{error}</ErrorText>}
    </fieldset>
  );
}

interface SwitchProps {
  label: string;
  on: boolean;
  save(on: boolean): Promise<unknown>;
  children: ReactNode;
}

/** Saves at once, and goes back if that fails. */
export function Switch({ label, on, save, children }: SwitchProps) {
  const id = useId();
  const [wanted, setWanted] = useState(on);
  const { busy, error, run } = useAction(save);
  const shown = busy ? wanted : on;
  function toggle(): void {
    if (busy) return;
    setWanted(!on);
    void run(!on);
  }
  return (
    <div className="setting">
      <div>
        <label htmlFor={id}>{label}</label>
        <p id={`${id}-hint`} className="hint">
          {children}
        </p>
        {error !== undefined && <ErrorText>{messageOf(error)}</ErrorText>}
      </div>
      <input
        id={id}
        type="checkbox"
        role="switch"
        checked={shown}
        aria-checked={shown}
        aria-busy={busy}
        aria-describedby={`${id}-hint`}
        onChange={toggle}
      />
    </div>
  );
}

/** A shorter list is taken in at a glance. */
export const WORTH_SEARCHING = 6;

export function SearchBox({ label, onText }: { label: string; onText(text: string): void }) {
  return (
    <div className="control search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={100}
        onChange={(event) => onText(event.target.value)}
      />
    </div>
  );
}
