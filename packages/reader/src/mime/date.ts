const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** Hours east of UTC. RFC 5322 4.3 reads any other name, and so a missing one, as UTC. */
const ZONES = new Map(
  Object.entries({
    edt: -4,
    est: -5,
    cdt: -5,
    cst: -6,
    mdt: -6,
    mst: -7,
    pdt: -7,
    pst: -8,
    cet: 1,
    cest: 2,
    jst: 9,
  }),
);
const TIME = /(\d{1,2})[:.](\d\d)(?:[:.](\d\d))?(?:\.\d+)?(?: ?([ap])m\b)?/;

/** `Date.parse` would read a date without a zone in the machine's own, and finds a date in almost anything. */
export function parseDate(value: string): number | null {
  const text = value
    .slice(0, 200)
    .toLowerCase()
    .replace(/\([^()]*\)/g, " ")
    .replace(/\s+/g, " ");
  const time = TIME.exec(text);
  if (!time) return null;
  const [before, after] = [text.slice(0, time.index), text.slice(time.index + time[0].length)];
  const iso = /(\d{4})-(\d\d)-(\d\d)/.exec(before)?.slice(1).map(Number);
  const [day = Number.NaN, shortYear = Number(/(?<![+-])\b\d{4}\b/.exec(after)?.[0])] =
    before.match(/\d+/g)?.map(Number) ?? [];
  const named = MONTHS.findIndex((name) => before.includes(name)) + 1;
  const fullYear = shortYear + (shortYear < 50 ? 2000 : shortYear < 1000 ? 1900 : 0);
  const [year = 0, month = 0, date = 0] = iso ?? [fullYear, named, day];
  const hour = time[4] ? (Number(time[1]) % 12) + (time[4] === "p" ? 12 : 0) : Number(time[1]);
  const [minute, second] = [Number(time[2]), Math.min(59, Number(time[3] ?? 0))];
  const local = new Date(Date.UTC(year, month - 1, date, hour, minute, second));
  if (local.getUTCMonth() !== month - 1 || local.getUTCDate() !== date || minute > 59) return null;
  const [, sign, hours, minutes] = /([+-])(\d\d):?(\d\d)/.exec(after) ?? [];
  const offset = sign
    ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes))
    : (ZONES.get(/[a-z]+/.exec(after)?.[0] ?? "") ?? 0) * 60;
  const utc = new Date(local.getTime() - offset * 60_000);
  // RFC 3339 has no later year.
  return utc.getUTCFullYear() > 9999 ? null : utc.getTime();
}
