// What a writer has left open in a draft. A drafter is asked for [[gaps]], but models have habits of their own.

const GAPS = [
  /\[\[[^[\]]*\]\]/,
  // Not a link, a reference or a tick box.
  /\[(?!\d+\]|[ xX]\])[^[\]\n]{1,80}\](?![([:])/,
  /【[^【】\n]{1,80}】|［[^［］\n]{1,80}］/,
  /\{\{?[^{}\n]{1,80}\}\}?/,
  // Not an address or a tag.
  /<(?!(?:[abipu]|[bht]r|td|em|strong|div|span|li|[ou]l|table|img|h\d|code|pre)(?:>| \w+=))[^<>@/\n]{1,80}>/,
  /_{3,}|\?{3,}|\b(?:TODO|TBD|TBC|X{3,})\b/,
];
const GAP = new RegExp(`(${GAPS.map(({ source }) => source).join("|")})`);

/** Every second piece is a gap. */
export const splitAtGaps = (text: string) => text.split(GAP);

export const countGaps = (text: string) => (splitAtGaps(text).length - 1) / 2;
