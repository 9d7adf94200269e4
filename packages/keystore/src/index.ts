export { exportKeys, importKeys } from "./backup.ts";
export type { Protection } from "./guards.ts";
export { type LocalKeys, loadKeys, storeKeys } from "./local-keys.ts";
export { pair } from "./pairing.ts";
export { rotateKeys } from "./rotate.ts";
export { hasSystemKeyring } from "./system-keyring.ts";
export { changeTrust, holdToDomains, localPins, readTrust } from "./trust.ts";
