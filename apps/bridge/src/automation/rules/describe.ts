// A rule in words: what its owner reads, and what the passkey signs.
import type { BridgeAction } from "@agentmail/protocol";
import { counted } from "@agentmail/protocol";
import { shellWord } from "../../store/profile.ts";
import { BURST_MINUTES, type Terms } from "../../store/rule-terms.ts";

const MODE_WORDS = {
  semi: "semi: each reply waits for your approval",
  auto: "auto: replies go out without asking you, unless a check holds them back",
};
const AUTO_WARNING =
  "Whatever is in those files, and in your identity, may be told to anyone whom this rule answers.";
const DRAFTER_WARNING =
  "The drafter reads the mail that this rule matches, and the files. The bridge gives it no tools, but cannot take away any that it brings itself.";

export function ruleFields(name: string, address: string, terms: Terms): BridgeAction["fields"] {
  const { senders, folder, files, mode, command, environment, authservIds } = terms;
  const fields: BridgeAction["fields"] = [
    ["Rule", [name]],
    ["Mail account", [address]],
    ["Mode", [MODE_WORDS[mode]]],
    ["Senders", senders.length > 0 ? senders : ["anyone"]],
    ["Folder", [folder ?? "every watched folder"]],
    ["Files", files.length > 0 ? files : ["none"]],
    [
      "Drafter",
      [command.map(shellWord).join(" "), `stopped after ${counted(terms.drafterSeconds, "second")}`],
    ],
    ["Also given", environment],
    ["DMARC results from", authservIds.map((id) => id || "Exchange Online")],
    [
      "Bounds",
      [
        `${counted(terms.perDay, "reply", "replies")} a day`,
        `one for a sender in ${counted(terms.senderHours, "hour")}`,
        `suspended by more than ${counted(terms.burst, "match", "matches")} in ${BURST_MINUTES} minutes`,
        `ends ${counted(terms.days, "day")} after it starts`,
      ],
    ],
  ];
  return fields.filter(([, values]) => values.length > 0);
}

export const startAction = (name: string, address: string, terms: Terms): BridgeAction => ({
  title: "Start this reply rule?",
  fields: ruleFields(name, address, terms),
  text: [DRAFTER_WARNING, ...(terms.mode === "auto" ? [AUTO_WARNING] : [])].join("\n\n"),
});
