import { io } from "../process/io.ts";

/** The caller has printed the address, which is enough where there is no browser. */
export async function openBrowser(url: string): Promise<void> {
  if (!io.stdout.isTTY) return;
  const browser = await (await import("open")).default(url).catch(() => undefined);
  browser?.on("error", () => {});
}
