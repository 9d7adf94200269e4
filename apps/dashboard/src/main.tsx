import "./styles/base.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/lists.css";
import "./styles/mail.css";
import "./styles/thread.css";
import "./styles/approvals.css";
import "./styles/bridges.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/queries.ts";
import { App } from "./shell/app.tsx";
import { CrashScreen } from "./shell/crash-screen.tsx";
import { keepFocusNearby } from "./ui/keep-focus.ts";

keepFocusNearby();

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <CrashScreen>
        <QueryClientProvider client={queryClient}>
          <App />
        </QueryClientProvider>
      </CrashScreen>
    </StrictMode>,
  );
}
