import { CONTENT_BYTES, countFitting, fitText, jsonBytes, requireOffset } from "@agentmail/mailbox";
import { allFiles, filesUnder, findFile, listKnowledge, notFound } from "../knowledge/files.ts";
import { foldersOfTheirOwn, identityOf } from "../knowledge/identity.ts";
import { searchFiles, showMatch } from "../knowledge/search.ts";
import { textOf } from "../knowledge/texts.ts";
import { fitting } from "../platform/fit.ts";
import { accountFor, type Handler } from "./call.ts";
import { continuing, parseCursor } from "./cursor.ts";

/** On one page, so that no more names are masked than can be shown. */
const MOST_LISTED = 400;

export const getIdentity: Handler<"get_identity"> = async (call, { folder, account_id }) => {
  const { db } = call.bridge;
  const account = accountFor(call, "knowledge", account_id);
  const { name, about, tone, signature } = identityOf(db, account, folder);
  const mask = (text: string | null) => text && account.mask(text);
  const identity = {
    address: account.mask(account.address),
    ...{ name: mask(name), about: mask(about), tone: mask(tone), signature: mask(signature) },
  };
  return {
    ...identity,
    folders: fitting(foldersOfTheirOwn(db, account.id), CONTENT_BYTES - jsonBytes(identity)),
  };
};

export const listKnowledgeFiles: Handler<"list_knowledge_files"> = async (
  call,
  { folder, before, account_id },
) => {
  const { id, mask } = accountFor(call, "knowledge", account_id);
  const { skip } = parseCursor(before);
  const rest = (await listKnowledge(call.bridge.db, id, folder)).slice(skip);
  const page = rest.slice(0, MOST_LISTED).map(({ name, size }) => ({ name: mask(name), size }));
  const files = page.slice(0, countFitting(page, jsonBytes));
  return { files, ...continuing(files.length < rest.length, { skip: skip + files.length }) };
};

export const readKnowledgeFile: Handler<"read_knowledge_file"> = async (call, args) => {
  const { bridge } = call;
  const account = accountFor(call, "knowledge", args.account_id);
  const file = await findFile(bridge, account.id, account.restore(args.name), args.name, args.folder);
  const { text: whole, warnings } = await textOf(bridge, file, args.name, account);
  const described = {
    name: args.name,
    size: file.size,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
  requireOffset(whole, args.offset, "file");
  const { text, nextOffset } = fitText(whole, args.offset, CONTENT_BYTES - jsonBytes(described));
  return { ...described, text, next_offset: nextOffset };
};

export const searchKnowledge: Handler<"search_knowledge"> = async (call, { name, folder, ...args }) => {
  const { bridge } = call;
  const account = accountFor(call, "knowledge", args.account_id);
  const { skip } = parseCursor(args.before);
  const files = await (name === undefined
    ? allFiles(bridge.db, account.id, folder)
    : filesUnder(bridge.db, account.id, account.restore(name), folder));
  if (name !== undefined && files.length === 0) throw notFound(bridge, name);
  const { matches: all, warnings } = await searchFiles(bridge, account, files, args.query);
  if (files.length === 0) warnings.push("Your user has registered no files here.");
  const page = all.slice(skip, skip + args.limit).map((match) => showMatch(match, account));
  const matches = fitting(page, CONTENT_BYTES - jsonBytes(warnings));
  const next = skip + matches.length;
  return {
    matches,
    ...continuing(next < all.length, { skip: next }),
    warnings: warnings.length > 0 ? warnings : undefined,
  };
};
