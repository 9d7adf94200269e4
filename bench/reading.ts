// How fast the bridge's isolated reader gets through ordinary mail, and the guard and the masker after it.
import { createGuard } from "@agentmail/reader/guard";
import { isolatedReader } from "@agentmail/reader/isolated-reader";
import { createMasker } from "@agentmail/reader/masker";
import { sampleMail } from "./sample-mail.ts";

const MESSAGES = 20_000;
const reader = isolatedReader(new URL("../dist/reader-worker.js", import.meta.url));
const guard = createGuard();
const masker = createMasker({ numberOf: () => 1, valueOf: () => undefined }, { region: "DE" });
const spent = { reader: 0, guard: 0, masker: 0 };

async function timed<Result>(step: keyof typeof spent, work: () => Result): Promise<Awaited<Result>> {
  const start = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(start);
  spent[step] += (user + system) / 1000;
  return result;
}

const started = performance.now();
for (let count = 0; count < MESSAGES; count++) {
  const raw = sampleMail(count);
  const { body, warnings } = await timed("reader", () => reader.mail(raw, true));
  if (!body || warnings.length > 0) throw new Error(`A sample was misread: ${warnings}`);
  await timed("guard", () => guard.check(body));
  await timed("masker", () => masker.mask(body));
}
await reader.close();
for (const [step, milliseconds] of Object.entries(spent)) {
  console.log(`${step}: ${Math.round((MESSAGES * 1000) / milliseconds)} messages a second of CPU time`);
}
console.log(
  `all three: ${Math.round((MESSAGES * 1000) / (performance.now() - started))} messages a second by the clock`,
);
console.log(`peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
