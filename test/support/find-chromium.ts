import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const INSTALL_CHROMIUM =
  { darwin: "brew install --cask google-chrome", win32: "winget install Google.Chrome" }[
    process.platform as string
  ] ?? "sudo apt-get install chromium";

const onPath = (name: string) =>
  (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));

/** CHROMIUM_PATH, or else Chromium or Chrome on the PATH or in its usual place. */
export function findChromium(): string | undefined {
  const { CHROMIUM_PATH } = process.env;
  const usual = [
    ...["chromium", "google-chrome", "chromium-browser"].flatMap(onPath),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
  ];
  return (CHROMIUM_PATH ? [CHROMIUM_PATH] : usual).find((path) => existsSync(path));
}

/** The same engine without a window's trimmings, which are a third of the cost. It shows no notifications. */
export function findHeadlessShell(): string | undefined {
  if (process.env.CHROMIUM_PATH) return undefined;
  return onPath("chromium-headless-shell").find((path) => existsSync(path));
}
