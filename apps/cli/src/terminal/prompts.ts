// Questions in a terminal. They go to standard error, and every text passes `printable` first.
import { refuse } from "@agentmail/keystore/refuse";
import * as clack from "@clack/prompts";
import { printable } from "./print.ts";

const output = process.stderr;
const STOPPED = "Stopped. Run the command again to go on from here.";

export interface Choice {
  value: string;
  label?: string;
  hint?: string;
}

type Common = { message: string; output: typeof output; signal: AbortSignal };

async function ask<Answer>(
  message: string,
  prompt: (common: Common) => Promise<Answer | typeof clack.CANCEL_SYMBOL>,
  whenStopped = STOPPED,
): Promise<Answer> {
  // After Ctrl-D the prompt never settles, and the command would end as if it had succeeded.
  const cancelling = new AbortController();
  const cancel = () => cancelling.abort();
  process.once("beforeExit", cancel);
  const answer = await prompt({ message: printable(message), output, signal: cancelling.signal });
  process.off("beforeExit", cancel);
  if (clack.isCancel(answer)) throw refuse(whenStopped);
  return answer as Answer;
}

/** `check` throws to have the answer corrected. */
export async function askText(message: string, initial = "", check?: (answer: string) => unknown) {
  function validate(answer = ""): string | undefined {
    try {
      check?.(answer.trim());
      return undefined;
    } catch (error) {
      return printable((error as Error).message);
    }
  }
  const initialValue = printable(initial);
  return (
    (await ask<string>(message, (common) => clack.text({ ...common, initialValue, validate }))) ?? ""
  ).trim();
}

export const askSecret = async (message: string, whenStopped?: string) =>
  (await ask<string>(message, clack.password, whenStopped)) ?? "";

export const askWhether = (message: string, initialValue: boolean) =>
  ask<boolean>(message, (common) => clack.confirm({ ...common, initialValue }));

const optionsOf = (choices: readonly Choice[]) =>
  choices.map(({ value, label = value, hint }) => ({
    value,
    label: printable(label),
    hint: hint && printable(hint),
  }));

export const chooseOne = (message: string, choices: readonly Choice[], initialValue?: string) =>
  ask<string>(message, (common) => clack.select({ ...common, options: optionsOf(choices), initialValue }));

export const chooseSome = (message: string, choices: readonly Choice[], initialValues: string[]) =>
  ask<string[]>(message, (common) =>
    clack.multiselect({ ...common, options: optionsOf(choices), initialValues, required: false }),
  );

export const begin = (title: string) => clack.intro(title, { output });

export const end = (line: string) => clack.outro(printable(line), { output });

/** With no box around it, which would break a command that is to be copied. */
export const tell = (title: string, lines: readonly string[]) =>
  clack.log.info([title, ...lines].map(printable).join("\n"), { output });

export const warn = (line: string) => clack.log.error(printable(line), { output });
