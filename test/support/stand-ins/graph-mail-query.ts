// OData's query options and KQL, as far as Graph takes them for mail. What it does not know, it refuses.
import { propertiesOf, propertyId, Refusal } from "./graph-mail-store.ts";

export const PAGE = 10;
const MOST_HITS = 1000;
const OPTIONS = [
  "$select",
  "$expand",
  "$filter",
  "$orderby",
  "$search",
  "$top",
  "$skip",
  "$skiptoken",
  "$count",
];

export const bad = (message, code = "BadRequest") => new Refusal(400, code, message);

/** Times have their fraction here, which Graph never shows. */
const FIELDS = {
  receivedDateTime: ["time", (message) => message.receivedAt],
  isRead: ["boolean", (message) => message.isRead],
  subject: ["string", (message) => message.subject.toLowerCase()],
  internetMessageId: ["string", (message) => message.internetMessageId.toLowerCase()],
  conversationId: ["string", (message) => message.conversationId.toLowerCase()],
};
const VALUES = {
  time: [/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/, Date.parse],
  boolean: [/^(true|false)$/, (text) => text === "true"],
  string: [/^'.*'$/s, (text) => text.slice(1, -1).replaceAll("''", "'").toLowerCase()],
};
const OPERATORS = {
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  ge: (a, b) => a >= b,
  gt: (a, b) => a > b,
  le: (a, b) => a <= b,
  lt: (a, b) => a < b,
};

/** Gives the test, and the fields in the order in which they are named. */
export function parseFilter(text) {
  const tokens = text.match(/'(?:[^']|'')*'|[(),]|[^\s(),']+|'/g) ?? [];
  const fields = [];
  const invalid = () => bad("Invalid filter clause.");
  function expect(...words) {
    for (const word of words) if (tokens.shift() !== word) throw invalid();
  }
  function value(type) {
    const [shape, read] = VALUES[type];
    if (!shape.test(tokens[0] ?? "")) throw invalid();
    return read(tokens.shift());
  }
  function joined(word, method, operand) {
    const tests = [operand()];
    while (tokens[0] === word && tokens.shift()) tests.push(operand());
    return (message) => tests[method]((test) => test(message));
  }
  const either = () => joined("or", "some", () => joined("and", "every", term));
  function term() {
    const first = tokens.shift();
    if (first === "(") {
      const test = either();
      expect(")");
      return test;
    }
    fields.push(first);
    if (first === "singleValueExtendedProperties/Any") {
      expect("(", "ep:", "ep/id", "eq");
      const id = propertyId(value("string"));
      expect("and", "contains", "(", "ep/value", ",");
      const part = value("string");
      expect(")", ")");
      return (message) =>
        propertiesOf(message).some(
          (one) => one.id.toLowerCase() === id && one.value.toLowerCase().includes(part),
        );
    }
    const [[type, read] = [], compare] = [FIELDS[first], OPERATORS[tokens.shift()]];
    if (!type || !compare) throw invalid();
    const wanted = value(type);
    return (message) => compare(read(message), wanted);
  }
  const test = either();
  if (tokens.length > 0) throw invalid();
  return { test, fields };
}

const wordsOf = (text) => ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ")} `;
const named = (people) =>
  people.map((one) => `${one?.emailAddress.name} ${one?.emailAddress.address}`).join(" ");
const SEARCHED = {
  "": ({ from, subject, text }) => [named([from]), subject, text],
  "from:": ({ from }) => [named([from])],
  "to:": ({ toRecipients }) => [named(toRecipients)],
  "participants:": ({ from, toRecipients, ccRecipients, bccRecipients }) => [
    named([from, ...toRecipients, ...ccRecipients, ...bccRecipients]),
  ],
  "subject:": ({ subject }) => [subject],
};

/** Whole words, with AND, OR and NOT, so that text which escapes its phrase changes the result. */
function parseSearch(option) {
  const [, quoted] = /^"((?:[^"\\]|\\["\\])+)"$/.exec(option) ?? [];
  if (!quoted) throw bad("Syntax error in $search.");
  const alternatives = [[]];
  let isNegated = false;
  for (const token of quoted.replace(/\\(.)/g, "$1").match(/(?:\w+:)?"[^"]*"|[^\s"]+|"/g)) {
    if (token === "OR") alternatives.push([]);
    if (token === "NOT") isNegated = true;
    if (/^(AND|OR|NOT)$/.test(token)) continue;
    const [, sign, day] = /^received([<>])=(\d{4}-\d\d-\d\d)$/.exec(token) ?? [];
    const [, property = "", phrase] = /^(\w+:)?(.*)$/s.exec(token);
    if (!sign && (!SEARCHED[property] || !/^("[^"]+"|[^"()<>=]+)$/.test(phrase)))
      throw bad("Syntax error in KQL.");
    // Days are the mailbox's, here eight hours behind UTC.
    const dayOf = ({ receivedAt }) => new Date(receivedAt - 8 * 3_600_000).toISOString().slice(0, 10);
    const test = sign
      ? (message) => OPERATORS[sign === ">" ? "ge" : "le"](dayOf(message), day)
      : (message) => SEARCHED[property](message).some((text) => wordsOf(text).includes(wordsOf(phrase)));
    alternatives.at(-1).push(isNegated ? (message) => !test(message) : test);
    isNegated = false;
  }
  return (message) => alternatives.some((tests) => tests.every((test) => test(message)));
}

export const newestFirst = (one, other) => other.receivedAt - one.receivedAt || other.number - one.number;

export function selectMessages(messages, { $search, $filter, $orderby, $skip, $count }) {
  const all = messages.toSorted(newestFirst);
  if ($search !== undefined) {
    const clash = Object.entries({ $filter, $orderby, $skip, $count }).find(
      ([, value]) => value !== undefined,
    );
    if (clash) throw bad(`${clash[0]} is not supported with $search.`, "SearchWithUnsupportedOption");
    const sent = (message) => message.sentAt ?? message.receivedAt;
    const hits = all.filter(parseSearch($search)).sort((one, other) => sent(other) - sent(one));
    return hits.slice(0, MOST_HITS);
  }
  const filter = $filter === undefined ? undefined : parseFilter($filter);
  const found = filter ? all.filter(filter.test) : all;
  if ($orderby === undefined) return found;
  const [, field, direction] = /^(\w+)(?: (asc|desc))?$/.exec($orderby) ?? [];
  if (!FIELDS[field]) throw bad("Invalid $orderby.");
  if (filter && filter.fields[0] !== field)
    throw bad("The restriction or sort order is too complex for this operation.", "InefficientFilter");
  const read = FIELDS[field][1];
  found.reverse().sort((one, other) => (read(one) < read(other) ? -1 : Number(read(one) > read(other))));
  return direction === "desc" ? found.reverse() : found;
}

export function narrowed(shown, $select) {
  if ($select === undefined) return shown;
  const names = $select.split(",");
  const unknown = names.find((name) => !(name in shown));
  if (unknown !== undefined) throw bad(`There is no property named '${unknown}'.`);
  return Object.fromEntries(
    Object.entries(shown).filter(([name]) => /^(id$|@)/.test(name) || names.includes(name)),
  );
}

export function expanded(message, $expand) {
  if ($expand === undefined) return {};
  const [, filter] = /^singleValueExtendedProperties\(\$filter=(.*)\)$/.exec($expand) ?? [];
  const ids = filter?.split(" or ").map((clause) => /^id eq '(\w+ 0x[\dA-Fa-f]+)'$/.exec(clause)?.[1]);
  if (!ids?.every(Boolean)) throw bad("Invalid $expand.");
  const found = propertiesOf(message).filter(({ id }) => ids.map(propertyId).includes(id));
  return found.length > 0 ? { singleValueExtendedProperties: found } : {};
}

export function pageOf(c, items, show, count = items.length) {
  const query = c.req.query();
  const unknown = Object.keys(query).find((name) => !OPTIONS.includes(name));
  if (unknown) throw bad(`The option ${unknown} is not supported.`);
  const { $top = PAGE, $skip = 0, $skiptoken = $skip, $count, $search } = query;
  if (!/^\d+$/.test($skiptoken) || !/^\d+$/.test($top) || $top < 1 || $top > 1000)
    throw bad("Invalid paging.");
  const [start, end] = [Number($skiptoken), Number($skiptoken) + Math.min($top, PAGE)];
  const next = new URL(c.req.url);
  next.searchParams.set($search ? "$skiptoken" : "$skip", end);
  return c.json({
    ...($count === "true" && { "@odata.count": count }),
    value: items.slice(start, end).map(show),
    ...(end < items.length && { "@odata.nextLink": next.href }),
  });
}
