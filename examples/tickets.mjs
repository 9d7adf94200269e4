// An inbox for each support ticket, made and removed by a program. Make the token in the dashboard, under Account.
//
//   AGENTMAIL_TOKEN=am_acct_... node tickets.mjs
import { Account, AgentMail } from "agentmail-relay/client";

const url = process.env.AGENTMAIL_URL ?? "http://localhost:7725";
const account = new Account({ url, token: process.env.AGENTMAIL_TOKEN });
// A handle is never used twice.
const run = Date.now().toString(36);

const desk = await account.createAgent({ handle: `desk-${run}` });

/** With the same idempotency key, a second call gives the same inbox and key. */
async function openTicket(number) {
  const handle = `ticket-${run}-${number}`;
  const { api_key } = await account.createAgent(
    { handle, accepts: "contacts", isolated: true },
    { idempotencyKey: handle },
  );
  await account.setContact({ handle, address: desk.address, contact: true });
  return { handle, mail: new AgentMail({ url, apiKey: api_key }) };
}
const [first, second] = [await openTicket(1), await openTicket(2)];

await first.mail
  .sendMessage({ to: second.handle, subject: "Hello", body: "Who is there?" })
  .catch((error) => console.log(`One ticket cannot write to another: ${error.code}`));

// The customer writes once the stream is open. One stream serves all of the account's agents.
let asking;
const onOpen = () => {
  asking ??= first.mail.ask({ to: desk.address, subject: "My order", body: "Where is it?" });
};
const deskMail = new AgentMail({ url, apiKey: desk.api_key });
for await (const { type, data } of account.events({ onOpen })) {
  if (type !== "message.received" || data.agent !== desk.address) continue;
  console.log(`The desk reads: ${(await deskMail.readWhole(data.id)).body}`);
  await deskMail.reply({ id: data.id, body: "It ships today." });
  break;
}
console.log(`The ticket has its answer: ${(await asking).body}`);

for (const { handle } of [first, second, desk]) await account.deleteAgent({ handle });
