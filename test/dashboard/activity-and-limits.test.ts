import { expect, it } from "vitest";
import {
  button,
  describeInChromium,
  errorBeside,
  field,
  link,
  shown,
  useDashboard,
} from "../support/browser.ts";
import { auditScreen } from "./audit-screen.ts";

describeInChromium("the owner's screens", () => {
  const world = useDashboard();
  const api = async (page, method, path, data) =>
    (await page.request.fetch(`/v1/account${path}`, { method, data })).json();

  it("name what an event is about, and keep Activity's filters true to its list", async () => {
    const [page, leaver] = [await world.signedIn(), await world.signedIn("leaver")];
    await world.agent("worker");
    const { id, api_key } = await api(page, "POST", "/agents/worker/api-keys", { name: "laptop" });
    await api(page, "POST", `/agents/worker/api-keys/${id}/rotate`);
    const gone = (await api(page, "GET", "/relay/accounts?query=leaver")).items[0];
    await api(page, "PUT", `/relay/accounts/${gone.id}/limits`, { agent_limit: 2 });
    await api(leaver, "DELETE", "", { name: "leaver" });

    const LABELS = ["Agent", "Kind", "Done by", "From", "To"];
    const NONE = ["", "", "", "", ""];
    const rotated = `API key “laptop” (…${api_key.slice(-4)}) rotated`;
    const limited = "Limit on the agents of “leaver” changed";
    async function expectView(values, present, absent) {
      await expect
        .poll(() => Promise.all(LABELS.map((label) => field(page, label).inputValue())))
        .toEqual(values);
      await shown(page, present);
      if (absent) expect(await page.getByText(absent).count()).toBe(0);
    }
    await link(page, "Activity").click();
    await expectView(NONE, limited);
    await auditScreen(page, "activity-named");
    await field(page, "Agent").pressSequentially("wo");
    await expectView(["wo", "", "", "", ""], "Finish or clear the marked filter", rotated);
    await auditScreen(page, "activity-unfinished-filter");
    await field(page, "Agent").press("End");
    await field(page, "Agent").pressSequentially("rker");
    await field(page, "Kind").selectOption("keys");
    await field(page, "From").pressSequentially("02012020");
    const filtered = ["worker", "keys", "", await field(page, "From").inputValue(), ""];
    expect(filtered[3]).toMatch(/^2020-/);
    await expectView(filtered, rotated, limited);
    await link(page, "Activity").click();
    await expectView(NONE, limited);
    await page.goBack();
    await expectView(filtered, rotated, limited);
    await page.reload();
    await expectView(filtered, rotated, limited);
    await field(page, "Agent").fill("");
    await field(page, "From").fill("");
    await field(page, "Kind").selectOption("");
    await expectView(NONE, limited);
    await page.goto("/activity?kind=nope&to=2020-02-31");
    await expectView(NONE, limited);

    await page.goto("/agents/worker/inbox/half-an-id");
    await shown(page, "This link is incomplete or mistyped");
  });

  it("refuse a limit in its own unit, and keep a size that is no whole MiB", async () => {
    const page = await world.signedIn();
    await world.agent("limited", "guest");
    await api(page, "PUT", "/relay/agents/limited/limits", { quota_bytes: 100_001 });
    await link(page, "Relay").click();
    await button(page, "Limits of guest").click();
    await field(page, "Most agents").fill("1.5");
    await button(page, "Save").click();
    expect(await errorBeside(field(page, "Most agents"))).toMatch(
      /^Most agents must be a whole number from 0/,
    );

    await button(page, "Edit limits of limited@agentmail").click();
    const [size, daily] = [field(page, "Mailbox size"), field(page, "Messages a day")];
    const stored = await size.inputValue();
    await size.fill("0");
    await button(page, "Save limits").click();
    expect(await errorBeside(size)).toMatch(/^Mailbox size must be at least 0.001 MiB/);
    await auditScreen(page, "limits-refused");
    await size.fill(stored);
    await daily.fill("-1");
    await button(page, "Save limits").click();
    expect(await errorBeside(daily)).toMatch(/^Messages a day must be a whole number from 0/);
    await daily.fill("7");
    await button(page, "Save limits").click();
    await shown(page, "0 of 7");
    const [guest] = (await api(page, "GET", "/relay/accounts?query=guest")).items;
    const [agent] = (await api(page, "GET", `/relay/accounts/${guest.id}/agents`)).items;
    expect(agent.own_limits).toEqual({ daily_limit: 7, quota_bytes: 100_001 });
  });
});
