import { PASSKEY_CHECK_FIELD, PASSKEY_CHECK_HEADER } from "@agentmail/protocol";
import { expect, it, onTestFinished, vi } from "vitest";
import { passkeyCheck } from "../api/request.ts";
import { linkProvider } from "./provider.tsx";

it("links a provider to a supervised account after a passkey check", async () => {
  const url = "https://id.example/authorize";
  const error = {
    code: "FORBIDDEN",
    message: "This change takes a passkey check.",
    field: PASSKEY_CHECK_FIELD,
  };
  const { renew, proof } = passkeyCheck;
  onTestFinished(() => {
    vi.unstubAllGlobals();
    Object.assign(passkeyCheck, { renew, proof });
  });
  vi.stubGlobal("location", { assign: vi.fn() });
  vi.stubGlobal("fetch", async (_, { headers }) =>
    headers[PASSKEY_CHECK_HEADER] ? Response.json({ url }) : Response.json({ error }, { status: 403 }),
  );
  passkeyCheck.renew = async () => {
    passkeyCheck.proof = "a proof";
  };

  await linkProvider();
  expect(location.assign).toHaveBeenCalledWith(url);
});
