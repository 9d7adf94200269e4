import { Component, type ReactNode } from "react";
import { Doorway } from "../sign-in/doorway.tsx";
import { Button } from "../ui/index.ts";

/** Mostly seen after an upgrade, when an open tab asks for a script that is no longer there. */
export class CrashScreen extends Component<{ children: ReactNode }> {
  override state = { crashed: false };

  static getDerivedStateFromError() {
    return { crashed: true };
  }

  override render() {
    if (!this.state.crashed) return this.props.children;
    return (
      <Doorway
        title="This page has stopped"
        description="The relay may be offline, or have been upgraded since you opened it."
      >
        <Button tone="primary" onClick={() => location.reload()}>
          Load it again
        </Button>
      </Doorway>
    );
  }
}
