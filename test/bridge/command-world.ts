// The built relay, the built bridge, real Dovecot and a real SMTP server, each in the way that a user has them.
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { newMachine, useRelay } from "../clients/machine.ts";
import { accountFlags, builtBridge } from "../support/built-bridge.ts";
import { describeNeeding } from "../support/databases.ts";
import { findDovecot, INSTALL_DOVECOT, startDovecot } from "../support/dovecot.ts";
import { enrol } from "../support/passkey-holder.ts";
import { startSmtpSink } from "../support/smtp-sink.ts";
import { repeating } from "./world.ts";

let made = 0;

function useWorld(options) {
  const relay = useRelay();
  const world = { relay };
  beforeAll(async () => {
    world.dovecot = await startDovecot(options);
  });
  afterAll(() => world.dovecot.remove());

  /** An owner with a passkey, an agent, a mail account and a machine. Nothing is set up. */
  world.unpaired = async () => {
    const { dovecot } = world;
    const account = `owner-${++made}`;
    const person = await relay.person(account);
    const { call, ...agent } = await relay.agent("agent", account);
    const [owner, smtp] = [await enrol(person), await startSmtpSink()];
    const machine = newMachine(relay);
    const bridge = builtBridge(machine.home, machine.env);
    const user = dovecot.addUser();
    const ports = { imapPort: dovecot.port, smtpPort: smtp.port };
    onTestFinished(async () => {
      await bridge.stop("SIGKILL");
      await smtp.stop();
      if (!scene.isDamaged) expect(bridge.log()).not.toContain('"level":"error"');
    });

    const scene = {
      ...{ person, owner, smtp, machine, bridge, user },
      agent: { ...agent, call: repeating(call), once: call },
      servers: accountFlags(ports),
      password: { input: `${user.password}\n` },
      newCode: async () => (await owner.change("POST", "/bridges", { name: "A laptop" })).code,
      async setUp(more) {
        const order = { url: relay.url, code: await scene.newCode(), account: { ...user, ...ports } };
        scene.paired = await bridge.setUp({ ...order, agent: agent.handle, ...more });
        return scene;
      },
      /** What the command says on refusing. */
      async refused(args, launch) {
        const { status, stdout, stderr } = await bridge.command(args, launch);
        expect(status, stdout + stderr).toBe(1);
        return stderr;
      },
      /** Gives its row in the agent's inbox. */
      async receive(raw, through = call) {
        const { cursor } = await through("wait_for_mail", { timeout_seconds: 0, after: "c1_0" });
        await dovecot.deliver(user, raw);
        const { messages } = await through("wait_for_mail", { after: cursor });
        expect(messages).toHaveLength(1);
        return messages[0];
      },
      asAgent: (...args) => machine.agentmail(args, { env: { AGENTMAIL_API_KEY: agent.apiKey } }),
    };
    return scene;
  };
  world.paired = async (more) => (await world.unpaired()).setUp(more);
  world.running = async (more) => {
    const scene = await world.paired(more);
    await scene.bridge.start();
    return scene;
  };
  return world;
}

export function describeBuiltBridge(name, suite, dovecotOptions = {}) {
  describeNeeding({ found: findDovecot(), install: INSTALL_DOVECOT }, `${name} on Dovecot`, () =>
    suite(useWorld(dovecotOptions)),
  );
}

/** For a condition that takes a run of the command to check. */
export const eventually = (look) => expect.poll(look, { interval: 300, timeout: 90_000 });
