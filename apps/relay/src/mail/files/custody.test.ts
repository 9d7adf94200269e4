import { createHash, randomBytes } from "node:crypto";
import { CHUNK_BYTES, newFileId, sealEnvelope, sealForReview } from "@agentmail/crypto";
import { Correspondents, encodeParts, openFile, readWhole, uploadFile } from "@agentmail/mailbox";
import { HOUR, MINUTE } from "@agentmail/protocol";
import { expect } from "vitest";
import { findAttachments } from "../../../../../packages/mailbox/src/files/attach.ts";
import { describePartlyOnBothDrivers } from "../../../../../test/support/databases.ts";
import { fileClient } from "../../../../../test/support/file-client.ts";
import { pairInProcess } from "../../../../../test/support/local-agent.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

describePartlyOnBothDrivers("large files, by custody and under approval", (driver, { it, itOnBoth }) => {
  const world = useRelay(driver);
  const { upload, put, download, linkTo, request, sendFile } = fileClient(world);
  const bytes = randomBytes(CHUNK_BYTES + 5);
  const sweep = () => purge(world.relay, { actor: "relay" });
  const isStored = async ({ file_id }) =>
    (await world.query(`select 1 from agentmail.file_chunks where file_id = '${file_id}'`)).length > 0;
  const bytesOf = async (response) => Buffer.from(await response.arrayBuffer());
  let paired = 0;
  async function localAgent(more) {
    const person = await world.person("owner");
    const ask = more ? (await enrol(person)).change : person.ok;
    return pairInProcess(world, await ask("POST", "/pairings", { handle: `local-${++paired}`, ...more }));
  }
  /** What a client could seal by itself. */
  async function sealed({ mailbox, keyring, handle }, attachments, files) {
    const recipients = [(await Correspondents.load(mailbox, [handle])).addressee(handle, "to")];
    return sealEnvelope(mailbox.primitives, {
      ...{ kind: "mail", sender: { handle, relay: mailbox.relay, identity: keyring.current }, recipients },
      ...{ threadId: null, parentId: null, sentAt: world.now, files },
      parts: encodeParts({ subject: "A subject", body: "A body", attachments }),
    });
  }
  async function attachable({ mailbox, keyring }, name) {
    const { file_id: fileId } = await uploadFile(mailbox, { name }, [bytes]);
    return (await findAttachments(mailbox, [{ fileId }])).open(keyring)[0];
  }

  it("are sealed and opened by a local agent itself, which is given a command and never a link", async () => {
    const [local, bob] = [await localAgent(), await world.agent("bob")];
    const long = randomBytes(9 * CHUNK_BYTES);
    const { file_id } = await uploadFile(local.mailbox, { name: "it's.bin", size: long.length }, [long]);
    const { id } = await local.send(bob, { attachments: [{ file_id }] });
    expect((await download(bob, id, "it's.bin")).equals(long)).toBe(true);
    const answer = await openFile(local.mailbox, (await sendFile(bob, local, bytes)).id, "a");
    expect(bytes.subarray(7).equals(await readWhole(answer, 7))).toBe(true);

    const { error } = await local.call("read_attachment", { id, name: "it's.bin", as: "link" });
    expect(error.message).toContain(`agentmail read ${id} --save='it'\\''s.bin' --profile ${local.handle}`);
    expect((await local.call("upload_file", { name: "a" })).error.message).toContain("--attach=a");
    expect((await world.as(local).refused("upload_file", { name: "a" })).code).toBe("FORBIDDEN");
  });

  it("cannot be attached, read or added to by an agent that only knows of them", async () => {
    const [owner, other] = [await localAgent(), await localAgent()];
    const file = await attachable(owner, "a");
    const { id: fileId } = file.signed;
    const { postOffice } = other.mailbox;
    await expect(
      postOffice.deliver({ envelope: (await sealed(other, [file], [file.signed])).envelope }),
    ).rejects.toThrow("no longer stored");
    const understated = await sealed(owner, [file], [{ ...file.signed, size: 16 }]);
    await expect(owner.mailbox.postOffice.deliver({ envelope: understated.envelope })).rejects.toThrow(
      "no longer stored",
    );
    expect(await postOffice.dropUpload({ id: fileId })).toBe(false);
    await expect(postOffice.beginUpload({ id: fileId })).rejects.toThrow("that id already");

    const { id } = await owner.send(owner, { attachments: [{ file_id: fileId }] });
    expect(await postOffice.fetchManifest({ id, file: fileId })).toBeNull();
    expect(await postOffice.fetchChunks({ id, file: fileId, position: 0, count: 1 })).toEqual([]);
    expect(await postOffice.fetchUploads({ ids: [fileId] })).toEqual([]);
    const begun = { id: newFileId(other.mailbox.primitives) };
    await owner.mailbox.postOffice.beginUpload(begun);
    const chunks = [randomBytes(20)];
    await expect(postOffice.storeChunks({ ...begun, position: 0, chunks })).rejects.toThrow("has ended");
    await expect(owner.mailbox.postOffice.storeChunks({ ...begun, position: 1, chunks })).rejects.toThrow(
      "in order",
    );
  });

  it("need a passphrase agent's keys to be unlocked, and its links stop when they lock", async () => {
    const agent = await world.agent("guarded", { passphrase: "open sesame" });
    expect((await agent.refused("upload_file", { name: "a" })).code).toBe("KEYCHAIN_LOCKED");
    await agent.ok("unlock_keychain", { passphrase: "open sesame" });
    const { id } = await sendFile(agent, agent, bytes);
    const link = await linkTo(agent, id, "a");
    const { upload_url } = await agent.ok("upload_file", { name: "b" });
    expect((await bytesOf(await request(link))).equals(bytes)).toBe(true);
    await world.relay.vault.forget(agent.handle);
    expect((await request(link)).status).toBe(423);
    expect((await put(upload_url, "x")).error.code).toBe("KEYCHAIN_LOCKED");
  });

  it("go up and down through the dashboard, and go with a deleted agent unless another holds them", async () => {
    const person = await world.person("owner");
    const [alice, bob] = [await person.agent("alice"), await world.agent("bob")];
    const path = `/agents/${alice.handle}`;
    const init = { method: "PUT", headers: { cookie: person.cookie }, body: bytes };
    const file = await (await world.request(`/v1/account${path}/mail/file?name=2024`, init)).json();
    const mail = { to: bob.handle, subject: "A", body: "B", attachments: [{ file_id: file.file_id }] };
    const { id } = (await person.ok("POST", `${path}/tools/send_message`, mail)).result;
    const saved = await bytesOf(await person.send("GET", `${path}/mail/file?id=${id}&name=2024`));
    expect(saved.equals(bytes)).toBe(true);

    const unsent = await upload(alice, "unsent", "x");
    await person.ok("DELETE", path, { handle: alice.handle });
    await sweep();
    expect(await isStored(unsent)).toBe(false);
    expect((await download(bob, id, "2024")).equals(bytes)).toBe(true);
  });

  itOnBoth("are shown and signed by their hash, and outlive the hour while they are held", async () => {
    const person = await world.person("owner");
    const [alice, bob] = [await person.agent("alice", { sendPolicy: "always" }), await world.agent("bob")];
    const owner = await enrol(person);
    const [file, rejected] = [await upload(alice, "a.bin", bytes), await upload(alice, "b", "x")];
    const { file_id } = file;
    await world.runFor(HOUR - MINUTE);
    const ask = ({ file_id }) => alice.send(bob, { attachments: [{ file_id }] });
    const { request_id, preview } = await ask(file);
    expect([preview.attachments, (await ask(file)).request_id]).toEqual([["a.bin"], request_id]);
    await person.ok("POST", `/approvals/${(await ask(rejected)).request_id}/reject`, {});
    await world.runFor(2 * MINUTE);
    await sweep();
    expect([await isStored(file), await isStored(rejected)]).toEqual([true, false]);
    expect((await alice.refused("delete_message", { id: file_id })).code).toBe("NOT_FOUND");

    const { files } = (await person.ok("GET", `/approvals/${request_id}`)).mail;
    const sha256 = createHash("sha256").update(bytes).digest("hex");
    expect(files).toEqual([
      { id: file_id, name: "a.bin", content_type: file.content_type, size: bytes.length, sha256 },
    ]);
    const address = `/approvals/${request_id}/files/${file_id}`;
    expect((await bytesOf(await person.send("GET", address))).equals(bytes)).toBe(true);
    expect((await (await world.person("other")).refused("GET", address)).code).toBe("NOT_FOUND");
    for (const shown of [[], [{ ...files[0], sha256: rejected.sha256 }]]) {
      const assertion = await owner.assertion(request_id, { shown: { files: shown } });
      expect((await person.refused("POST", `/approvals/${request_id}/approve`, assertion)).code).toBe(
        "FORBIDDEN",
      );
    }
    await owner.approve(request_id);
    const { id } = await alice.ok("send_message", { request_id });
    await sweep();
    expect((await download(bob, id, "a.bin")).equals(bytes)).toBe(true);
  });

  it("are not held under a false hash, nor without being listed for the owner", async () => {
    const local = await localAgent({ send_policy: "always" });
    const { primitives, postOffice } = local.mailbox;
    const [file, hidden] = [await attachable(local, "a"), await attachable(local, "b")];
    async function hold(attachments, files) {
      const { envelope, contentKey } = await sealed(local, attachments, files);
      const { reviewKey } = await postOffice.deliver({ envelope });
      const reviewerKey = sealForReview(primitives, envelope, contentKey, reviewKey);
      return postOffice.hold({ envelope, reviewerKey, tool: "send_message", digest: randomBytes(32) });
    }
    const listed = { ...file.listed, file: { ...file.listed.file, sha256: "0".repeat(64) } };
    await expect(hold([{ ...file, listed }], [file.signed])).rejects.toThrow("not what the message signs");
    await expect(hold([file], [file.signed, hidden.signed])).rejects.toThrow("cannot be shown");
    expect((await hold([file], [file.signed])).state).toBe("held");
  });
});
