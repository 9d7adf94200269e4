// Pure functions with a stubbed resolver: nothing here opens a socket.
import { expect, it } from "vitest";
import { readSettings } from "../../../apps/relay/src/platform/settings.ts";
import { checkDestination, isPublicAddress, resolveDestination } from "./destination.ts";

const resolvingTo =
  (...addresses) =>
  async () =>
    addresses.map((address) => ({ address, family: address.includes(":") ? 6 : 4 }));
const HOOK = new URL("https://hooks.example.com/mail");

const NOT_PUBLIC = `
  0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.8.9.10 169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.1 192.0.2.1
  192.168.1.1 198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
  :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1
  fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1`
  .trim()
  .split(/\s+/);

it.each(NOT_PUBLIC)("refuses %s, written out or behind a name, even beside a public one", async (address) => {
  expect(() => checkDestination(`https://${address.includes(":") ? `[${address}]` : address}/`, [])).toThrow(
    "public internet",
  );
  await expect(resolveDestination(HOOK, [], resolvingTo("93.184.216.34", address))).rejects.toThrow(
    "public internet",
  );
});

it.each(["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1"])("takes %s", async (address) => {
  expect(isPublicAddress(address)).toBe(true);
  expect(await resolveDestination(HOOK, [], resolvingTo(address))).toMatchObject([{ address }]);
});

it.each([
  ["http://example.com/", "not an https"],
  ["file:///etc/hosts", "not an https"],
  ["example.com/hook", "not an https"],
  ["https://user:secret@example.com/", "user name"],
  ["https://2130706433/", "public internet"],
  ["https://0x7f.1/", "public internet"],
  ["https://LOCALHOST./", "public internet"],
  ["https://printer.local/", "public internet"],
  ["https://database/", "public internet"],
  [`https://example.com/${"x".repeat(2_000)}`, "2000 characters"],
])("refuses %.40s", (url, why) => expect(() => checkDestination(url, [])).toThrow(why));

it("says so when a name has no address", async () => {
  await expect(resolveDestination(HOOK, [], () => Promise.reject(new Error("none")))).rejects.toThrow(
    "unknown host",
  );
});

it("takes the operator's exceptions, by host or by host and port, and no others", async () => {
  const { outboundHosts } = readSettings({ OUTBOUND_HOSTS: "N8N.lan, 127.0.0.1:8080 [0::1]" });
  for (const url of ["http://n8n.lan:5678/x", "http://127.0.0.1:8080/", "https://[::1]/"]) {
    const checked = checkDestination(url, outboundHosts);
    expect(await resolveDestination(checked, outboundHosts, resolvingTo("10.0.0.5"))).toHaveLength(1);
  }
  for (const url of ["https://127.0.0.1:8081/", "https://other.n8n.lan/", "ftp://n8n.lan/"])
    expect(() => checkDestination(url, outboundHosts)).toThrow();
  expect(() => readSettings({ OUTBOUND_HOSTS: "http://n8n.lan" })).toThrow("no scheme");
});
