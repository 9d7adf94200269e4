const ADDRESS =
  /^(?:[\p{L}\p{M}\p{N}.!#$%&'*+/=?^_`{|}~-]+|"[ !#-;=?A-[\]-~]+")@(?:[\p{L}\p{M}\p{N}_-]+\.)*[\p{L}\p{M}\p{N}-]+$/u;

/** The address with its domain in lower case, or null for anything that is not safe to write to. */
export function bareAddress(text: string): string | null {
  if (text.length > 254 || !ADDRESS.test(text)) return null;
  // Some servers would decode an encoded word, and deliver to an address that nobody was shown.
  if (/\p{Default_Ignorable_Code_Point}|=\?.*\?=/u.test(text)) return null;
  const at = text.lastIndexOf("@");
  return text.slice(0, at) + text.slice(at).toLowerCase();
}
