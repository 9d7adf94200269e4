import type { SignInKind } from "../../store/sign-ins.ts";
import type { Vendor } from "./vendor.ts";

/** Loaded on first use, so that a bridge with passwords alone pays for neither library. */
export const loadVendor = async (kind: SignInKind): Promise<Vendor> =>
  kind === "google" ? (await import("./google.ts")).google : (await import("./microsoft.ts")).microsoft;
