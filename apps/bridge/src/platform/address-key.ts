import { domainToASCII } from "node:url";

/** The same for every spelling of one address: in any case, and with its domain in Unicode or in Punycode. */
export const addressKey = (address: string) =>
  address
    .trim()
    .normalize()
    .toLowerCase()
    .replace(/(?<=@)[^@]+$/, (domain) => domainToASCII(domain) || domain);
