// Keeps texts and lists within so many bytes of JSON.
import { fitText, jsonBytes } from "@agentmail/mailbox";

export const cut = (text: string, room: number) => fitText(text, 0, room).text;

export function fitting<Item>(items: Item[], room: number): Item[] {
  let used = 0;
  return items.filter((item) => {
    used += jsonBytes(item) + 1;
    return used <= room;
  });
}
