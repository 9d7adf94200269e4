import type { LoginLinkResponse, RecoveryResponse } from "@agentmail/protocol";
import { operatorAccess } from "../../relay/access.ts";
import { request } from "../../relay/request.ts";
import { linkInstructions } from "../../terminal/instructions.ts";
import { printJson, printLines, printResult } from "../../terminal/print.ts";
import { type Command, type CommonOptions, dataCommand, OPERATOR_HELP } from "../kinds.ts";

async function printLoginLink({
  account,
  create,
  json,
}: CommonOptions & { account?: string; create?: boolean }) {
  const access = await operatorAccess();
  const link = await request<LoginLinkResponse>(access, "/v1/admin/login-links", { account, create });
  printResult({ json }, link, ...linkInstructions(link.url));
}

async function recover(options: { account?: string; json?: boolean }): Promise<void> {
  const reply = await request<RecoveryResponse>(await operatorAccess(), "/v1/admin/recoveries", {
    account: options.account,
  });
  if (options.json) return printJson(reply);
  if (reply.url)
    return printLines(...linkInstructions(reply.url), "", "Then add a passkey there, within half an hour.");
  printLines(
    `Run this again from ${reply.ready_at}. Until then, any of the account's passkeys can cancel it.`,
  );
}

export default function declare(parent: Command): void {
  dataCommand(parent, "login-link", "print a one-use link that signs in to the dashboard", OPERATOR_HELP)
    .option("--account <name>", "whom it signs in (default: the relay's owner)")
    .option("--create", "make that account if it does not exist")
    .action(printLoginLink);

  dataCommand(parent, "recover", "give a supervised account a new passkey, after 72 hours", OPERATOR_HELP)
    .option("--account <name>", "whose passkeys are lost (default: the relay's owner)")
    .action(recover);
}
