// The orders of RFC 5256, for a server that cannot sort.

/** This many matches are put in order here. The others follow as they entered the folder. */
export const MOST_SORTED_HERE = 2000;

const comparable = (text: string) => text.normalize("NFKD").toUpperCase();

export const senderKey = (address: string) => comparable(address.split("@")[0] ?? "");

/** Without its "Re:" and a list's tag. */
export const subjectKey = (subject: string) =>
  comparable(subject.replace(/^(?:\s*(?:(?:re|fwd?)\s*:|\[[^[\]]*\](?=\s*\S)))*\s*/i, ""));
