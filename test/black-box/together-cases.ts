import { expect, it } from "vitest";

export function togetherCases(box) {
  it("shows on every relay that an agent waits, and no longer once its client is gone", async () => {
    const [lead, worker] = [await box.agent("lead", "present"), await box.agent("worker", "present")];
    const onEach = () =>
      Promise.all(box.urls.map(async () => (await lead.call("whois", { handle: worker.handle })).waiting));
    const killing = new AbortController();
    const init = {
      method: "POST",
      headers: { "x-api-key": worker.apiKey },
      body: JSON.stringify({ timeout_seconds: box.hidesHangUps ? 10 : 45 }),
      signal: killing.signal,
    };
    fetch(`${box.urls[0]}/v1/tools/wait_for_mail`, init).catch(() => {});
    await expect.poll(onEach, { timeout: 9_000 }).toEqual(box.urls.map(() => true));
    killing.abort();
    await expect.poll(onEach, { timeout: 20_000, interval: 250 }).toEqual(box.urls.map(() => false));
  });

  it("forwards to everyone, and keeps, finds and deletes the mail", async () => {
    const [outsider, lead] = [await box.agent("outsider"), await box.agent("lead", "together")];
    const worker = await box.agent("worker", "together");
    const original = await outsider.send(lead, {
      body: "Zebra",
      attachments: [{ name: "a.txt", text: "A" }],
    });
    const { id } = await lead.send("everyone", { forward: original.id });
    expect((await worker.call("read_message", { id })).forwarded).toMatchObject([
      { from: original.from, body: "Zebra", signature_valid: true },
    ]);
    expect((await worker.call("read_attachment", { id, name: "a.txt" })).text).toBe("A");
    const kept = await worker.call("update_message", { id, unread: true, keep: true });
    expect(kept).toMatchObject({ read: false, keep: true, _inbox: { unread: 1 } });
    expect((await worker.call("search_messages", { query: "zebra", since: "1h" })).messages).toMatchObject([
      { id },
    ]);
    expect((await lead.call("delete_message", { id: `${id},${original.id}` })).deleted_count).toBe(2);
  });
}
