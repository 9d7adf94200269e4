// Asks a relay for all that it holds, and notes the answers. The test puts the same questions to today's relay.
import { clientsOf, PASSPHRASE } from "./site.ts";

const READERS = ["planner", "builder", "vault", "intern", "secretary", "stranger", "friend"];

/** Leaves out advice, the times of what the survey itself does, and the newest cursor, which a restore moves on. */
const lasting = (reply, now) =>
  JSON.parse(JSON.stringify(reply), (name, value) => {
    if (name === "error") return { code: value.code };
    const isNew = /_at$/.test(name) && !/^expires/.test(name) && Date.parse(value) > now;
    return isNew || ["_inbox", "next", "mail_revision", "cursor"].includes(name) ? undefined : value;
  });

/** Gives `[caller, method, path, body, reply]` for each request. */
export async function survey(url, { callers, now, cursor, requests, actions, ids }) {
  const clients = clientsOf(url, callers);
  const calls = [];
  async function ask(caller, method, path, body) {
    const reply = await clients[caller].send(method, path, body);
    calls.push([caller, method, path, body ?? null, lasting(reply, now)]);
    return reply;
  }
  const tool = async (caller, name, args = {}) =>
    (await ask(caller, "POST", `/v1/tools/${name}`, args)).result;

  for (const person of ["owner", "neighbour"]) {
    const activity = `/activity?until=${new Date(now).toISOString()}`;
    for (let page = await ask(person, "GET", activity); page.next_before; )
      page = await ask(person, "GET", `${activity}&before=${page.next_before}`);
    for (const filter of ["kind=approvals", "kind=keys", "agent=vault", "by=relay"])
      await ask(person, "GET", `${activity}&${filter}`);
    await ask(person, "GET", "/agents");
  }
  for (const path of [
    ...["/aliases", "/approvals", "/bridges", "/sign-in-methods", "/agents/planner/contacts"],
    ...["/agents/builder/api-keys", "/agents/sleeper/webhook"],
    ...[...Object.values(requests), ...Object.values(actions)].map((id) => `/approvals/${id}`),
  ])
    await ask("owner", "GET", path);

  for (const refused of ["revoked", "leaver", "sleeper"]) await tool(refused, "whois");
  await tool("pest", "send_message", { to: "planner", subject: "Again", body: "Blocked" });
  await tool("builder", "read_message", { id: ids.deletedRead });
  await tool("vault", "read_message", { id: ids.files });
  await tool("vault", "unlock_keychain", { passphrase: PASSPHRASE });
  await tool("planner", "wait_for_mail", { timeout_seconds: 0, after: cursor });
  const { next_before } = await tool("planner", "check_inbox", { limit: 3 });
  await tool("planner", "check_inbox", { limit: 3, before: next_before });
  await tool("planner", "get_sent", { awaiting_reply: true });
  await tool("planner", "list_contacts");
  await tool("builder", "search_messages", { query: "ünïcode" });

  // All lists come first, since reading a message changes them.
  const held = [];
  for (const reader of READERS) {
    await tool(reader, "whois");
    const inbox = await tool(reader, "check_inbox", { unread_only: false, limit: 50 });
    const sent = await tool(reader, "get_sent", { limit: 50 });
    held.push(...[...inbox.messages, ...sent.messages].map(({ id }) => [reader, id]));
  }
  for (const [reader, id] of held) {
    const { attachments, trust } = await tool(reader, "read_message", { id });
    if (trust !== "external")
      for (const { name } of attachments) await tool(reader, "read_attachment", { id, name });
  }
  return calls;
}
