// An agent's mail as tools for the Vercel AI SDK (npm install ai).
//
//   import { withMail } from "./vercel-ai.mjs";
//   console.log(await withMail(model, "Send a greeting to echo."));
import { AgentMail, toolDefinitions } from "agentmail-relay/client";
import { generateText, jsonSchema, stepCountIs, tool } from "ai";

const url = process.env.AGENTMAIL_URL ?? "http://localhost:7725";
const mail = new AgentMail({ url, apiKey: process.env.AGENTMAIL_API_KEY });

const tools = Object.fromEntries(
  toolDefinitions().map(({ name, description, inputSchema }) => [
    name,
    tool({
      description,
      inputSchema: jsonSchema(inputSchema),
      execute: (args, { abortSignal }) => mail.call(name, args, { signal: abortSignal }),
    }),
  ]),
);

/** @public */
export async function withMail(model, prompt) {
  return (await generateText({ model, prompt, tools, stopWhen: stepCountIs(10) })).text;
}
