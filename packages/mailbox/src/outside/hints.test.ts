import { notAdded } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { pointingTo } from "./hints.ts";

it("names Contacts before send_mail, where the address may be an agent's on another relay", async () => {
  const postOffice = { bridgeGrant: async () => ({ toolsets: ["send"] }) };
  const refusalAt = (domains) =>
    pointingTo({ postOffice, domains }, "send_mail")(notAdded("bob@globex.example"));
  await expect(refusalAt({ public: "acme.example" })).rejects.toThrow(/under Contacts.*call send_mail/);
  await expect(refusalAt({})).rejects.toThrow(/^(?!.*under Contacts).*call send_mail/);
});
