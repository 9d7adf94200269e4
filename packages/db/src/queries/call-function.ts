import { sql } from "drizzle-orm";
import { type Database, onlyRow, perDatabase } from "../database.ts";

/** A call of one of the migrations' SQL functions. Arguments go by name: `threadIds` is the function's `p_thread_ids`. */
export function functionCall(name: string, argumentNames: string[]) {
  const named = argumentNames.map((argument) => {
    const parameter = `p_${argument.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)}`;
    return sql`${sql.identifier(parameter)} => ${sql.placeholder(argument)}`;
  });
  return sql`agentmail.${sql.identifier(name)}(${sql.join(named, sql`, `)}) as result`;
}

function prepareCall(db: Database, name: string, argumentNames: string[]) {
  return db.select({ result: sql`result` }).from(functionCall(name, argumentNames)).prepare(name);
}

const preparedCalls = perDatabase(() => new Map<string, ReturnType<typeof prepareCall>>());

/** For a function that returns one value. It is its own transaction. */
export async function callFunction<Result>(db: Database, name: string, values: Record<string, unknown>) {
  const calls = preparedCalls(db);
  const call = calls.get(name) ?? prepareCall(db, name, Object.keys(values));
  calls.set(name, call);
  return onlyRow(await call.execute(values)).result as Result;
}
