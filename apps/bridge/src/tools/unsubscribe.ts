import { refuse } from "@agentmail/keystore/refuse";
import { checkDestination } from "@agentmail/outbound";
import type { BridgeAction } from "@agentmail/protocol";
import { unsubscribeMethodOf } from "@agentmail/reader/list-headers";
import { actionOf } from "../actions/sending/prepare.ts";
import { locate } from "../mail/locate.ts";
import { isPlainAddress } from "../platform/addresses.ts";
import { type Handler, messageFor, propose } from "./call.ts";

const TITLE = "Unsubscribe from this list?";

const cannot = (why: string) =>
  refuse(`${why} Tell your user (write to human), who can unsubscribe by hand.`);

/** Nothing of the list's own wording goes to the agent, so there is none to guard or mask. */
export const proposeUnsubscribe: Handler<"unsubscribe"> = async (call, { message_id, account_id }) => {
  const { db, reader, outboundHosts } = call.bridge;
  const { account, message } = messageFor(call, "organize", message_id, account_id);
  const head = await reader.head((await locate(db, account, message)).head);
  const method = unsubscribeMethodOf(head);
  if (!method) throw cannot("That message offers no way to unsubscribe by mail or https in its headers.");
  if (method.kind === "page")
    throw cannot("That list has only a web page for unsubscribing, which a person has to visit.");
  const about: BridgeAction["fields"] = [
    ["List", [`${head.from?.address ?? "Unknown sender"}: ${head.subject}`]],
  ];

  if (method.kind === "mailto") {
    const { to, subject, body } = method;
    if (!isPlainAddress(to)) throw cannot("That list's address for unsubscribing is malformed.");
    const from = { address: account.address, name: account.name };
    const mail = { from, to: [to], cc: [], bcc: [], subject, body, inReplyTo: null, references: [] };
    const preview = { action: "Send the list the email that it asks for" };
    return propose(call, "unsubscribe", {
      account,
      action: actionOf(TITLE, mail, about),
      plan: { kind: "mail", mail },
      preview,
    });
  }
  checkDestination(method.url, outboundHosts, (why) =>
    cannot(`That list's address is not called, because ${why}.`),
  );
  return propose(call, "unsubscribe", {
    account,
    action: {
      title: TITLE,
      fields: [["Account", [account.address]], ...about, ["Calls", [method.url]]],
      text: null,
    },
    plan: { kind: "one_click", url: method.url },
    preview: { action: "Call the list's one-click address" },
  });
};
