import { useQuery } from "@tanstack/react-query";
import { useLocationProperty } from "wouter/use-browser-location";
import { request } from "../api/index.ts";

/** The token after the link's `#`, and the relay's word on it. Asking spends nothing. */
export function useToken<Preview>(route: "link" | "invitation") {
  // A link that ends a sentence is often copied with the full stop.
  const token = useLocationProperty(() => /^#([\w-]*)/.exec(location.hash)?.[1] ?? "");
  const preview = useQuery({
    queryKey: [route, token],
    queryFn: () => request<Preview>("POST", `/v1/sign-in/${route}/preview`, { token }),
    enabled: token !== "",
    staleTime: Number.POSITIVE_INFINITY,
  });
  return { token, preview };
}
