// None of these approves: only a passkey does, in the dashboard.
import { type ApprovalList, type ApprovalSummary, parseArguments, requestId } from "@agentmail/protocol";
import * as z from "zod";
import { agentAccess } from "../../relay/access.ts";
import { request } from "../../relay/request.ts";
import { openBrowser } from "../../terminal/open-browser.ts";
import { printJson, printLines, printTable, shortTime } from "../../terminal/print.ts";
import { agentCommandOf, type Command, type CommonOptions } from "../kinds.ts";

/** Checked here, because it goes into a path and to a browser. */
const readId = (id: string) => parseArguments(z.object({ id: requestId }), { id }).id;

async function list(options: CommonOptions & { all?: boolean }): Promise<void> {
  const { pending, recent } = await request<ApprovalList>(
    await agentAccess(options.profile),
    "/v1/approvals",
  );
  const requests = options.all ? [...pending, ...recent] : pending;
  if (options.json) return printJson({ requests });
  if (requests.length === 0) return printLines(options.all ? "No requests." : "Nothing waits for approval.");
  printTable([
    ["ID", "ASKED", "STATE", "TOOL", "TO"],
    ...requests.map((row) => [
      row.request_id,
      shortTime(row.created_at),
      row.status,
      row.tool,
      row.bridge ? `(through ${row.bridge}: see the dashboard)` : row.recipients.join(", "),
    ]),
  ]);
}

async function reject(given: string, options: CommonOptions & { note?: string }): Promise<void> {
  const id = readId(given);
  await request(await agentAccess(options.profile), `/v1/approvals/${id}/reject`, { note: options.note });
  if (options.json) return printJson({ request_id: id, status: "rejected" });
  printLines(`Rejected ${id}. Nothing was sent.`);
}

async function open(given: string | undefined, options: CommonOptions): Promise<void> {
  const id = given === undefined ? undefined : readId(given);
  const access = await agentAccess(options.profile);
  if (id) await request<ApprovalSummary>(access, `/v1/approvals/${id}`);
  // Of our own making: the relay must not choose what a browser is sent to.
  const url = `${access.publicUrl}/approvals${id ? `/${id}` : ""}`;
  if (options.json) return printJson({ approval_url: url });
  printLines(url);
  await openBrowser(url);
}

export default function declare(parent: Command): void {
  const approvals = parent
    .command("approvals")
    .description("see or reject an agent's held mail; only a passkey approves");
  agentCommandOf(approvals, "list", "list the requests that wait")
    .option("--all", "list decided ones too")
    .action(list);
  agentCommandOf(approvals, "reject <id>", "reject a request")
    .option("--note <text>", "tell the agent why")
    .action(reject);
  agentCommandOf(
    approvals,
    "open [id]",
    "print the page where it is decided, and from a terminal open it",
  ).action(open);
}
