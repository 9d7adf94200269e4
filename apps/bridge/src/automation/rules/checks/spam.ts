// A provider's marks for spam. A sender who forges one only goes unanswered, so each is believed.
import type { Field } from "@agentmail/reader/mime/fields";
import type { Listed } from "../../../providers/mail-provider.ts";

const MARKS = new Map([
  ["x-spam-flag", /^(?:yes|true)/i],
  ["x-spam-status", /^yes/i],
  ["x-spam", /^(?:yes|true|spam|high)/i],
  ["x-gm-spam", /^1/],
  ["x-ms-exchange-organization-scl", /^[5-9]/],
  ["x-forefront-antispam-report", /(?:^|;)\s*(?:SCL:[5-9]|SFV:(?:SPM|SKS|SKB|BLK))/i],
  ["subject", /^(?:\[spam\]|\*{3,}\s?spam\s?\*{3,})/i],
]);

export const isMarkedAsSpam = ({ isJunk, labels = [] }: Listed, fields: Field[]) =>
  isJunk === true ||
  labels.some((label) => /^\\(?:spam|junk)$/i.test(label)) ||
  fields.some(({ name, value }) => MARKS.get(name)?.test(value));
