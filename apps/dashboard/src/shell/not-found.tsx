import { DASHBOARD_PAGES } from "@agentmail/protocol";
import { Doorway } from "../sign-in/doorway.tsx";
import { LinkButton } from "../ui/index.ts";

export const isPage = (path: string) => DASHBOARD_PAGES.some((page) => page === path.split("/")[1]);

/** For someone who is not signed in. */
export function NotFoundPage() {
  return (
    <Doorway title="There is no such page" description="Check the address, or start again.">
      <LinkButton href="/" tone="primary">
        Go to the dashboard
      </LinkButton>
    </Doorway>
  );
}
