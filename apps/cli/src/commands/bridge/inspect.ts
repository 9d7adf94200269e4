import { inspectFile, LARGEST_MESSAGE_BYTES } from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { describeSource, readStart } from "../../input/read-input.ts";
import { outsideHeadLines, warningLines } from "../../terminal/outside-mail.ts";
import { printJson, printLines, printText } from "../../terminal/print.ts";
import { bridgeCommandOf, type Command } from "../kinds.ts";
import { withReader } from "./open.ts";

async function inspect(file: string, options: { json?: boolean }): Promise<void> {
  const path = file === "-" ? undefined : file;
  const raw = await readStart(path, LARGEST_MESSAGE_BYTES);
  if (raw.length === 0) throw refuse(`${describeSource(path)} is empty. Export the message again.`);
  const mail = await withReader((reader) => inspectFile(reader, path ?? "", raw));
  if (options.json) return printJson(mail);
  const hasHead = mail.from !== null || mail.subject !== "";
  printLines(...(hasHead ? outsideHeadLines(mail) : warningLines(mail)), "");
  printText(mail.body);
}

export default function declare(parent: Command): void {
  bridgeCommandOf(
    parent,
    "inspect <file>",
    "print an .eml file, or a file such as a PDF, as an agent would be shown it; - is standard input",
  ).action(inspect);
}
