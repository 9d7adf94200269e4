import "./no-eval.ts";
import { type FormErrorBody, MailError } from "@agentmail/protocol";
import { passkeyCheck } from "../api/request.ts";
import { type Job, type Operations, operations } from "./operations.ts";

export type Answer = { value: unknown } | { error: FormErrorBody } | { progress: number };

function describe(error: unknown): FormErrorBody {
  const cause = error instanceof Error ? error.message : "no cause was given";
  const known = error instanceof MailError;
  return (
    known ? error : new MailError("UNAVAILABLE", `The browser could not use the keys: ${cause}.`)
  ).forForm();
}

addEventListener(
  "message",
  async ({
    data: [name, args, proof],
    ports: [port],
  }: MessageEvent<[keyof Operations, unknown[], string]>) => {
    passkeyCheck.proof = proof;
    const operation = operations[name] as (this: Job, ...args: unknown[]) => Promise<unknown>;
    const job: Job = { report: (progress) => port?.postMessage({ progress } satisfies Answer) };
    const answer: Answer = await operation.apply(job, args).then(
      (value) => ({ value }),
      (error) => ({ error: describe(error) }),
    );
    port?.postMessage(answer);
  },
);
