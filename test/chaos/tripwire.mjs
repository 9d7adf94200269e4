// Loaded into a relay, to act on its fsync calls as the file that TRIPWIRE names says: a number kills the relay
// at that sync of a table, which only a checkpoint makes, and "ignore" drops every sync.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const { TRIPWIRE = "" } = process.env;
const { fsyncSync } = fs;
let tableSyncs = 0;

fs.fsyncSync = (descriptor) => {
  const order = fs.existsSync(TRIPWIRE) ? fs.readFileSync(TRIPWIRE, "utf8") : "";
  if (order === "ignore") return;
  const isTable = fs.readlinkSync(`/proc/self/fd/${descriptor}`).includes("/base/");
  if (order && isTable && ++tableSyncs >= Number(order)) process.kill(process.pid, "SIGKILL");
  fsyncSync(descriptor);
};
syncBuiltinESMExports();
