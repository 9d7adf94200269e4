import { randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import { graphMail } from "../../apps/bridge/src/providers/graph/mail/provider.ts";
import { graphService } from "../../apps/bridge/src/providers/graph/service.ts";
import { startStandIn } from "../support/stand-ins/frame.ts";
import { graphMailPart, MAIL_SCOPES } from "../support/stand-ins/graph-mail.ts";

const WAITS = { poll: 20, longestPoll: 50, download: 0, awaitOwnCopy: [5, 10, 20, 40] };

/** A stand-in with one mailbox, for this test. `box` has the stand-in's controls, with the user filled in. */
export async function graphForTest({ language } = {}) {
  const standIn = await startStandIn("microsoft", graphMailPart);
  onTestFinished(() => standIn.stop());
  const address = `${randomUUID()}@contoso.example`;
  const mailbox = standIn.mail.addUser(address, { language });
  function connect({ credential = standIn.credential(address, MAIL_SCOPES), waits } = {}) {
    const graph = graphService({ base: `${standIn.url}/v1.0`, credential, timing: { firstRetry: 1 } });
    const provider = graphMail(graph, address, { ...WAITS, ...waits });
    onTestFinished(() => provider.close());
    return provider;
  }
  const names = [
    "deliver",
    "messages",
    "change",
    "move",
    "destroy",
    "addFolder",
    "forgetSyncState",
    "tellAllChanges",
  ];
  const box = Object.fromEntries(names.map((name) => [name, standIn.mail[name].bind(null, address)]));
  /** The requests that some work takes. */
  async function requestsOf(work) {
    const before = standIn.requests.length;
    await work();
    return standIn.requests.slice(before);
  }
  return { standIn, address, mailbox, box, connect, provider: connect(), requestsOf };
}
