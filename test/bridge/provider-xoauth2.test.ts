// Real Dovecot and a real SMTP server, each of which asks a stand-in whose a token is.

import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { renewingCredential } from "../../apps/bridge/src/core/sign-in/credential.ts";
import { scopesFor } from "../../apps/bridge/src/core/sign-in/scopes.ts";
import { quoteServer } from "../../apps/bridge/src/providers/imap/faults.ts";
import { imapProvider } from "../../apps/bridge/src/providers/imap/provider.ts";
import { unsavedSignIn } from "../../apps/bridge/src/store/sign-ins.ts";
import { describeNeeding } from "../support/databases.ts";
import { findDovecot, INSTALL_DOVECOT, startDovecot } from "../support/dovecot.ts";
import { startSmtpSink } from "../support/smtp-sink.ts";
import { signInAt, startGoogle, startMicrosoft } from "../support/stand-ins/accounts.ts";

const RAW = Buffer.from("Subject: Hello\r\n\r\nA body\r\n");

it.each(["user=me", "n,a=me,\x01host=imap.example\x01port=993"])(
  "quotes no token that follows %j",
  (start) => {
    const sent = Buffer.from(`${start}\x01auth=Bearer a-token\x01\x01`).toString("base64");
    expect(quoteServer(`Cannot parse ${sent}`, { user: "me", password: "a-token" })).toBe(
      '"Cannot parse ***"',
    );
  },
);

for (const [signIn, startVendor] of [
  ["google", startGoogle],
  ["microsoft-imap", startMicrosoft],
]) {
  describeNeeding({ found: findDovecot(), install: INSTALL_DOVECOT }, `XOAUTH2 with ${signIn}`, () => {
    let [standIn, dovecot] = [];
    beforeAll(async () => {
      standIn = await startVendor();
      dovecot = await startDovecot({ tokenInfoUrl: `${standIn.url}/token-holder?token=` });
    });
    afterAll(() => Promise.all([dovecot.remove(), standIn.stop()]));

    async function open(sink = {}, { port } = dovecot) {
      const { address } = dovecot.addUser();
      const userOfToken = (token) => standIn.mailUserOf(token, /mail\.google|SMTP/);
      const smtp = await startSmtpSink({ userOfToken, ...sink });
      const at = (port) => ({ host: "127.0.0.1", port, security: "none", user: address });
      const settings = { address, signIn, imap: at(port), smtp: at(smtp.port) };
      const scopes = scopesFor(signIn, { provider: { kind: "imap", settings } });
      const store = unsavedSignIn(signInAt(standIn, address, scopes, signIn));
      const provider = imapProvider(settings, {}, renewingCredential(signIn, store, "the repair"));
      onTestFinished(() => Promise.all([provider.close(), smtp.stop()]));
      standIn.renewals = 0;
      return {
        address,
        smtp,
        provider,
        send: () => provider.send(RAW, { from: address, to: ["a@example.net"] }),
      };
    }

    it("reads and sends, with a new token where the old one is refused", async () => {
      const { address, smtp, provider, send } = await open();
      await provider.check();
      expect(standIn.renewals).toBe(1);

      standIn.expireTokens();
      await send();
      expect([smtp.received.length, standIn.renewals]).toEqual([1, 2]);

      standIn.expireTokens();
      await dovecot.stop();
      await dovecot.deliver(address, RAW);
      await dovecot.start();
      expect(await provider.refs("INBOX")).toHaveLength(1);
      expect(standIn.renewals).toBe(3);
    });

    it("names the repair of a revoked sign-in, and asks the vendor once", async () => {
      const { address, smtp, provider, send } = await open();
      await send();
      standIn.revoke(address);
      for (const call of [provider.folders, provider.folders, send])
        await expect(call()).rejects.toMatchObject({
          fault: "sign_in",
          message: expect.stringMatching(/the repair$/),
        });
      expect([smtp.received.length, standIn.renewals]).toEqual([1, 2]);
    });

    it("says that a server takes no tokens, and not that it is unreachable", async () => {
      const plain = await startDovecot();
      onTestFinished(plain.remove);
      const { provider } = await open({}, plain);
      await expect(provider.folders()).rejects.toThrow("takes no sign-in at Microsoft or Google");
    });

    it("gives up on a server that refuses good tokens, and does not repeat one", async () => {
      const given = [];
      function onAuth({ accessToken }, _session, done) {
        given.push(accessToken);
        done(Object.assign(new Error(`SMTP AUTH is off for ${accessToken}`), { responseCode: 535 }));
      }
      const { send } = await open({ onAuth });
      for (const _ of [1, 2]) await expect(send()).rejects.toThrow(/is off for \*\*\*".*the repair$/);
      expect(given).toHaveLength(2);
    });
  });
}
