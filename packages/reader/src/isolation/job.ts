// What passes between the isolated reader and its worker.
import type { Reader } from "../mail.ts";

export type Method = Exclude<keyof Reader, "close">;
export type Arguments<Name extends Method> = Parameters<Reader[Name]>;
export type Job = { [Name in Method]: { method: Name; args: Arguments<Name> } }[Method];
export type Outcome<Name extends Method> = Awaited<ReturnType<Reader[Name]>>;

export interface MemoryLimits {
  heapMegabytes: number;
  /** All the memory of the process that reads files, buffers included. */
  processMegabytes: number;
}
