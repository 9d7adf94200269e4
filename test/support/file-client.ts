import { expect } from "vitest";

/** What an agent with a shell does, on a relay inside the test's process. */
export function fileClient(relay) {
  const request = (url, init) => relay.request(new URL(url).pathname, init);
  const put = async (url, body, headers) =>
    (await request(url, { method: "PUT", body, headers, duplex: "half" })).json();
  const linkTo = async (agent, id, name) =>
    (await agent.ok("read_attachment", { id, name, as: "link" })).download_url;

  async function upload(agent, name, body) {
    const { result, error } = await put((await agent.ok("upload_file", { name })).upload_url, body);
    expect(error).toBeUndefined();
    return result;
  }
  async function download(agent, id, name) {
    const response = await request(await linkTo(agent, id, name));
    expect(response.status).toBe(200);
    return Buffer.from(await response.arrayBuffer());
  }
  /** Under the name "a". */
  async function sendFile(from, to, body) {
    const file = await upload(from, "a", body);
    return { ...file, ...(await from.send(to, { attachments: [{ file_id: file.file_id }] })) };
  }
  return { request, put, linkTo, upload, download, sendFile };
}
