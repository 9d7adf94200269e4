import { expect, it } from "vitest";
import { DOWN, ENTER, hasScript, INTERRUPT, inTerminal } from "./command-terminal.ts";
import { describeBuiltBridge } from "./command-world.ts";

describeBuiltBridge("the set-up wizard", (world) => {
  it.skipIf(!hasScript)("goes on where it was stopped, and lets a wrong password be corrected", async () => {
    const scene = await world.unpaired();
    const { bridge, agent, user } = scene;
    const setup = ["setup", "--code", await scene.newCode(), "--url", world.relay.url];

    // No question could put this right, so it is refused before the code is spent.
    const mistaken = inTerminal(scene, [...setup, "--region", "Italy"]);
    await expect.poll(mistaken.screen).toMatch(/--region must be|Are these your passkeys/);
    expect(mistaken.screen()).toContain("--region must be");
    expect(await mistaken.status).toBe(1);

    const first = inTerminal(scene, setup);
    await first.answer("Are these your passkeys", ENTER);
    await first.answer("What should guard", ENTER);
    await first.answer("The key file", ENTER);
    await first.answer("The address of the mail account", INTERRUPT);
    expect(await first.status).toBe(1);
    expect(first.screen()).toContain((await bridge.json(["status"])).fingerprint);

    const second = inTerminal(scene, setup);
    for (const [question, keys] of [
      ["The address of the mail account", user.address],
      ["Who hosts it?", ""],
      ["The IMAP server", `127.0.0.1:${world.dovecot.port}`],
      ["Its encryption for IMAP", DOWN + DOWN],
      ["The SMTP server", ""],
      ["The name to sign in with", ""],
      ["The password", "not the password"],
      ["What should be corrected?", ""],
      ["The password", user.password],
      ["Your name", "The Owner"],
      ["Which folders' new mail", ""],
      ["Keep an encrypted index", ""],
      ["Which folders should be indexed?", ""],
      ["Mask it?", ""],
      ["Which agent may use it?", ""],
      [`Grant ${user.address} to ${agent.handle}?`, ""],
      ["It can read and search", " "],
      ["Grant another agent?", ""],
    ])
      await second.answer(question, keys + ENTER);
    expect(await second.status).toBe(0);
    expect(second.screen()).toMatch(/refused the password[\s\S]*server custody[\s\S]*OS user[\s\S]*Granted/);
    expect(second.screen()).not.toContain(user.password);
    expect((await bridge.json(["accounts", "list"])).accounts).toMatchObject([
      {
        name: "The Owner",
        smtp: null,
        watched: ["INBOX"],
        indexed: expect.arrayContaining(["INBOX", "Sent"]),
      },
    ]);
    expect((await bridge.json(["status"])).grants).toMatchObject([
      { agent: agent.handle, toolsets: ["read", "draft"] },
    ]);
  });

  it.skipIf(!hasScript)("names each host that a password will go to", async () => {
    const scene = await world.paired();
    const { bridge, user, smtp } = scene;
    const add = [
      "accounts",
      "add",
      user.address,
      "--smtp",
      `localhost:${smtp.port}`,
      "--smtp-security",
      "none",
    ];
    const question = `The password of ${user.address} at 127.0.0.1`;

    const shared = inTerminal(scene, add);
    await shared.answer(question, INTERRUPT);
    await shared.status;
    expect(shared.screen()).toContain(`${question} and at localhost`);

    await bridge.json([...add, "--password-stdin"], { input: `${user.password}\nSMTP's own\n` });
    const apart = inTerminal(scene, add);
    await apart.answer(`${question} (empty keeps`, ENTER);
    expect(await apart.status).toBe(0);
  });
});
