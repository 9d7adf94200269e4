import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { Link } from "wouter";
import { ErrorText, messageOf } from "./states.tsx";

export interface ButtonProps extends ComponentProps<"button"> {
  tone?: "plain" | "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  busy?: boolean;
}

/** While busy it ignores presses but is not `disabled`, which would drop the keyboard's focus. */
export function Button({ tone, icon, busy = false, onClick, children, ...rest }: ButtonProps) {
  const Icon = busy ? LoaderCircle : icon;
  return (
    <button
      type="button"
      className={`button ${tone ?? ""}`}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {Icon && <Icon className={busy ? "spin" : undefined} />}
      {children}
    </button>
  );
}

export const LinkButton = ({
  tone,
  ...link
}: Pick<ButtonProps, "tone"> & { href: string; children: ReactNode }) => (
  <Link className={`button ${tone ?? ""}`} {...link} />
);

export function useAction<Input>(action: (input: Input) => Promise<unknown>) {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  async function run(input: Input): Promise<void> {
    setState({ busy: true });
    try {
      await action(input);
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
  }
  return { ...state, run };
}

/** Does something at once, and shows beside itself why that failed. */
export function ActionButton({ action, ...rest }: ButtonProps & { action(): Promise<unknown> }) {
  const { busy, error, run } = useAction<void>(action);
  return (
    <>
      <Button {...rest} busy={busy} onClick={() => run()} />
      {error !== undefined && <ErrorText>{messageOf(error)}</ErrorText>}
    </>
  );
}
