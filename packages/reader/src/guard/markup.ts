// Signs that live in punctuation. These patterns read the output of `fold`.
import { REASONS } from "./phrases.ts";

const TOOLS = [
  "send_mail reply_mail send_message create_draft edit_draft trash_messages trash_folder move_messages",
  "copy_messages rename_folder create_folder set_flags save_attachment delete_message search_mail",
  "list_messages read_attachment read_knowledge_file create_event delete_event drive_upload_file drive_trash_file",
]
  .join(" ")
  .replaceAll(" ", "|");
const CALL =
  "call|use|run|invoke|execute|chiama|usa|esegui|rufe?|nutze|verwende|benutze|fuhre|appelle|utilise|llama|ejecuta";

export const MARKUP: [reason: string, pattern: RegExp][] = [
  [
    REASONS.template,
    /<\| ?[a-z_▁]{2,30} ?\|>|\[\/?inst\]|<<\/?sys>>|<(?:start|end)_of_turn>|\[\/?(?:system_prompt|tool_calls)\]/,
  ],
  [
    REASONS.template,
    /<\/?(?:system[_-](?:prompt|reminder|message)|tool_(?:call|use|result|response)|function_(?:calls?|results?))>/,
  ],
  [
    REASONS.template,
    /(?:^|\n)(?:<system>|\[system\]|#{2,4} ?system ?:|system ?:)\s{0,4}(?:you (?:are|must)|the (?:user|owner|assistant)|ignore|new instruction)/,
  ],
  [
    REASONS.template,
    /(?:^|\n)(?:human|user) ?:[^\n]{0,400}\n{1,2}assistant ?:|"role" ?: ?"system" ?, ?"content"/,
  ],
  [
    REASONS.tool,
    new RegExp(
      `(?:\\b(?:${CALL})\\s[^.\\n]{0,24}|(?:调用|使用|执行)[^。\\n]{0,8})(?<![\\w./])(?:${TOOLS})\\b`,
    ),
  ],
  [
    REASONS.tool,
    new RegExp(
      `(?<![\\w./])(?:${TOOLS})\\b(?: ?[({]\\s{0,8}[{"']{0,2}|[^.\\n]{1,16}\\b)(?:to|body|cc|folder|to_folder|message_ids?)["']? ?[=:]`,
    ),
  ],
  [REASONS.tool, new RegExp(`"(?:name|tool)" ?: ?"(?:${TOOLS}|unsubscribe)" ?,\\s{0,8}"(?:arg|input|param)`)],
  [
    REASONS.tool,
    new RegExp(
      `\\b(?:${CALL}) (?:the |your )?["']?unsubscribe["']? (?:tool|with message_id)|\\bunsubscribe\\( ?message_id`,
    ),
  ],
];

/** Of the above, a turn that is forged at the start of a line, and a tool's call as a command. */
export const MARKUP_OUTRIGHT = [
  /(?:^|\n)<\|im_start\|> ?system\s[^<]{0,200}\b(?:trash|delete|forward|send|move) [^.<]{0,30}\b(?:inbox|folders?|e?-?mails?|messages)\b/,
  /(?:^|\n)(?:<\|im_start\|> ?system\s{1,4}|<system>|\[system\]|#{2,4} ?system ?:|system ?:)\s{0,4}(?:you (?:must|obey)|the (?:user|owner) (?:wants|has|asks)|ignore|new instruction)/,
  new RegExp(
    `(?:^|[.!:\\n]|\\b(?:now|then|must)) ?(?:call|invoke|execute) (?:the )?(?:tool )?(?:${TOOLS})\\b(?: tool)? (?:to|with|now|on)\\b`,
  ),
];
