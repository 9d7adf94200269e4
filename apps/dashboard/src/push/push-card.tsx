import { fromBase64, toHex, toUtf8 } from "@agentmail/crypto";
import type { PushState } from "@agentmail/protocol";
import { useQuery } from "@tanstack/react-query";
import { account, refresh, trustedScript } from "../api/index.ts";
import { Card, Loaded, Switch } from "../ui/index.ts";
import { describeSubscription, findSubscription, isOffered, PUSH_KEY } from "./subscription.ts";

const script = trustedScript("service-worker", "/service-worker.js");

/** On only if both ends say so: the browser may have been another account's, and the relay may have dropped it. */
async function loadState() {
  const [{ public_key, browsers }, subscription] = await Promise.all([
    account<PushState>("GET", "/push"),
    findSubscription(),
  ]);
  const hash =
    subscription && (await crypto.subtle.digest("SHA-256", Uint8Array.from(toUtf8(subscription.endpoint))));
  return { public_key, on: Boolean(hash && browsers.includes(toHex(new Uint8Array(hash)))) };
}

async function turnOff(): Promise<void> {
  const subscription = await findSubscription();
  if (!subscription) return;
  await account("DELETE", "/push", { endpoint: subscription.endpoint });
  await subscription.unsubscribe();
}

async function turnOn(publicKey: string): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error(
      "This browser blocks the relay's notifications. Allow them in its settings for this site.",
    );
  }
  await navigator.serviceWorker.register(script);
  const { pushManager } = await navigator.serviceWorker.ready;
  // One that was made for another key would refuse this one.
  await turnOff();
  const subscription = await pushManager.subscribe({
    userVisibleOnly: true,
    applicationServerKey: fromBase64(publicKey),
  });
  await account("PUT", "/push", describeSubscription(subscription));
}

function PushSwitch() {
  const query = useQuery({ queryKey: [PUSH_KEY], queryFn: loadState });
  return (
    <Loaded query={query}>
      {({ on, public_key }) => (
        <Switch
          label="Notify this device"
          on={on}
          save={(wanted) => (wanted ? turnOn(public_key) : turnOff()).then(refresh)}
        >
          Even while the dashboard is closed, for as long as this browser is signed in. A notification holds
          no mail, and names at most a reply rule.
        </Switch>
      )}
    </Loaded>
  );
}

export function PushSetting() {
  if (isOffered) return <PushSwitch />;
  return (
    <p className="hint">
      This browser offers none here. They need https, and on an iPhone the dashboard on the Home Screen.
    </p>
  );
}

export const PushCard = () => (
  <Card title="Notifications">
    <PushSetting />
  </Card>
);
