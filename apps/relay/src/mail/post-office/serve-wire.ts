// The relay's end of the post office over HTTP.
import type { Envelope, EnvelopeKind } from "@agentmail/crypto";
import { Correspondents, type Mailbox } from "@agentmail/mailbox";
import {
  type HandlersOn,
  type OperationName,
  POST_OFFICE_METHODS,
  POST_OFFICE_WIRE,
  serveOn,
} from "@agentmail/protocol";
import type { Caller } from "../../identity/authenticate.ts";
import { rotateLocalKeys } from "../../identity/custody/rotate-local.ts";
import type { Relay } from "../../platform/relay.ts";
import { checkUpload } from "./check-upload.ts";

type Handlers = HandlersOn<typeof POST_OFFICE_WIRE>;

function handlers(relay: Relay, caller: Caller, mailbox: Mailbox, signal?: AbortSignal): Handlers {
  const { postOffice } = mailbox;
  const methods = POST_OFFICE_METHODS.map(([name, method]) => [
    name,
    (request: never) => postOffice[method](request, signal),
  ]);
  /** An envelope that was sealed elsewhere is checked first. */
  const checked =
    <Request extends { envelope: Envelope }, Reply>(
      kind: EnvelopeKind,
      method: (request: Request) => Promise<Reply>,
    ) =>
    async (request: Request) => {
      await checkUpload(relay, mailbox.handle, request.envelope, kind);
      return method(request);
    };
  return {
    ...(Object.fromEntries(methods) as Pick<Handlers, OperationName>),
    deliver: checked("mail", postOffice.deliver),
    hold: checked("mail", postOffice.hold),
    call_bridge: checked("call", postOffice.callBridge),
    fetch_pins: async ({ handles }) => [...(await mailbox.pins.fetch(handles))],
    // Checked again here, so that this is no way around accepting a changed key.
    async follow_key({ handle, keyId }) {
      const correspondents = await Correspondents.load(mailbox, [handle]);
      if (correspondents.trust(handle, keyId)) await correspondents.savePins();
      return null;
    },
    async rotate_keys({ epoch }) {
      await rotateLocalKeys(relay, caller, epoch);
      return null;
    },
    expand_aliases: async ({ names }) => [...(await mailbox.aliases(names))],
  };
}

export function serveWire(
  relay: Relay,
  caller: Caller,
  mailbox: Mailbox,
  name: string,
  json: unknown,
  signal?: AbortSignal,
) {
  return serveOn(POST_OFFICE_WIRE, handlers(relay, caller, mailbox, signal), name, json);
}
