/** As the relay reads them. Its code is loaded only when there is something to read. */
export async function readOutboundHosts(): Promise<string[]> {
  const { OUTBOUND_HOSTS } = process.env;
  if (!OUTBOUND_HOSTS?.trim()) return [];
  return (await import("@agentmail/relay/offline")).readSettings({ OUTBOUND_HOSTS }).outboundHosts;
}
