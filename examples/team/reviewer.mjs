/** Reads diffs until a forward comes. It answers none of them, because none needs an answer. */
export async function review(me) {
  let diffs = 0;
  let bytes = 0;
  for await (const { id } of me.incoming(me.start)) {
    const { attachments, forwarded: [original] = [] } = await me.call("read_message", { id });
    if (!original) {
      diffs += 1;
      bytes += attachments[0].size;
      continue;
    }
    me.say(`has read ${diffs} diffs, ${(bytes / 1e6).toFixed(1)} MB in all`);
    me.say(
      `gets a forward with ${attachments[0].name}, written by ${original.from} (signature_valid: ${original.signature_valid})`,
    );
    return me.call("reply", { id, body: "The diffs fix that failure." });
  }
}
