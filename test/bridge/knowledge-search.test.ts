import * as fs from "node:fs";
import { dirname, join } from "node:path";
import iconv from "iconv-lite";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { excerptsFor } from "../../apps/bridge/src/knowledge/excerpts.ts";
import { allFiles, listKnowledge, readKnowledge } from "../../apps/bridge/src/knowledge/files.ts";
import { registerKnowledge } from "../../apps/bridge/src/knowledge/registry.ts";
import { searchFiles, showMatch } from "../../apps/bridge/src/knowledge/search.ts";
import { saveAccount } from "../../apps/bridge/src/store/accounts.ts";
import { BRIDGE_FORMAT } from "../../apps/bridge/src/store/format.ts";
import { openSqlite } from "../../apps/bridge/src/store/sqlite.ts";
import { inThreadReader } from "../../packages/reader/src/reader.ts";
import { scratchFolder } from "../support/databases.ts";
import { docx, pdf, pdfText, xlsx } from "../support/sample-files.ts";

const KEY = new Uint8Array(32).fill(7);
const UNMASKED = { id: 1, masked: false, region: null, mask: (text) => text };

async function library(files) {
  const db = await openSqlite(join(scratchFolder(), "bridge.db"), KEY, BRIDGE_FORMAT);
  onTestFinished(() => db.close());
  const account = { address: "ann@example.com", id: saveAccount(db, "ann@example.com", {}) };
  const root = fs.realpathSync(scratchFolder());
  function write(name, content) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), content);
  }
  for (const [name, content] of Object.entries(files)) write(name, content);
  await registerKnowledge(
    db,
    account,
    fs.readdirSync(root).map((name) => join(root, name)),
  );
  const reader = inThreadReader();
  const parsing = vi.spyOn(reader, "text");
  const searched = async (query) => searchFiles({ reader }, UNMASKED, await allFiles(db, account.id), query);
  return {
    ...{ db, account, root, write, parsing, searched },
    search: async (query) => (await searched(query)).matches.map((match) => showMatch(match, UNMASKED)),
    excerpts: (names, query, mostCharacters, folder) =>
      excerptsFor({ db, reader }, account.id, names, { query, mostCharacters, folder }),
  };
}

const ROWS = [
  ["Teil", "Größe", "Preis €"],
  ["AB-1000", "Mutter", "0,45"],
  ["AB-1234", "Öse", "1.234,50"],
  ["CD-77", "Scheibe", "12,00"],
];
const saved = (between, end = "\r\n") => ROWS.map((row) => row.join(between) + end).join("");
const HEADER = "Teil | Größe | Preis €";
const ROW = "AB-1234 | Öse | 1.234,50";

describe("a row of a price list", () => {
  const cells = (row) => row.map((text) => `<w:tc><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:tc>`).join("");
  it.each([
    ["Windows-1252 with semicolons", "a.csv", iconv.encode(saved(";"), "windows-1252"), HEADER],
    ["UTF-16 with tabs, as .txt", "a.txt", Buffer.from(`\ufeff${saved("\t")}`, "utf16le"), HEADER],
    ["semicolons, as .txt", "a.txt", saved(";"), HEADER],
    [
      "title rows",
      "a.csv",
      `Netto;;\nStand;01.02.2026;\n;;\n${saved(";")}`,
      `Netto\nStand | 01.02.2026\n${HEADER}`,
    ],
    ["a section's name", "a.csv", saved(";").replace("AB-1234", "Ösen;;\nAB-1234"), `${HEADER}\nÖsen`],
    ["a page break", "a.md", saved(" | ", "\n").replace("AB-1234", "\nPage 2\n\nAB-1234"), HEADER],
    [
      "a second table",
      "a.csv",
      `Zone;Tage;Porto\nA;1;4,90\nB;3;9,90\nWaren\n${saved(";")}`,
      `Zone | Tage | Porto\nWaren\n${HEADER}`,
    ],
    [
      "a second table after an empty row",
      "a.csv",
      `Teil;Länge;Preis je 100\nX-1;5;4,90\nX-2;8;9,90\n;;\n${saved(";")}`,
      `Teil | Länge | Preis je 100\n${HEADER}`,
    ],
    [
      "a header on every page",
      "a.csv",
      saved(";").replace("AB-1234", `${ROWS[0].join(";")}\nAB-1234`),
      HEADER,
    ],
    [
      "Markdown",
      "a.md",
      `# Preise\n\n${saved(" | ", "\n").replace("\n", "\n--- | --- | ---\n")}`,
      `# Preise\n${HEADER}`,
    ],
    [
      "DOCX",
      "a.docx",
      docx(`<w:tbl>${ROWS.map((row) => `<w:tr>${cells(row)}</w:tr>`).join("")}</w:tbl>`),
      HEADER,
    ],
  ])("comes with its header from %s", async (_, name, content, context) => {
    const { search } = await library({ [name]: content });
    expect((await search("ab1234"))[0]).toMatchObject({ name, context, text: ROW });
  });

  it("comes with its header from a PDF, and with its formats from a workbook", async () => {
    const lines = [
      ["Part", "Price"],
      ["X-1", "3.10"],
      ["X-2", "4.20"],
    ];
    const drawn = lines.flatMap((row, y) => row.map((text, x) => pdfText(text, 50 + 200 * x, 700 - 20 * y)));
    const word = (at) => `<c t="s"><v>${at}</v></c>`;
    const { search } = await library({
      "a.pdf": pdf(drawn.join("")),
      "b.xlsx": xlsx(
        `<row>${[0, 1, 2].map(word).join("")}</row><row>${word(3)}<c s="1"><v>46023</v></c><c s="2"><v>0.15</v></c></row>`,
        {
          strings: ["Item", "From", "Discount", "Quinces"],
          styles: '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="9"/></cellXfs>',
        },
      ),
    });
    expect([(await search("x2"))[0], (await search("quince"))[0]]).toMatchObject([
      { context: "Part | Price", text: "X-2 | 4.20" },
      { context: "Sheet: Prices\nItem | From | Discount", text: "Quinces | 2026-01-01 | 15%" },
    ]);
  });
});

describe("searching", () => {
  it("finds words whatever their accents, endings and script, and part numbers however spelled", async () => {
    const lines = {
      "Crème brûlée, served cold": ["CREME BRULEE", "brûlée".normalize("NFD")],
      "Sechskantschrauben, verzinkt": ["schraube"],
      "不锈钢螺丝的价格是十元。": ["螺丝", "请问螺丝多少钱"],
      "送料は全国一律です。": ["送料"],
      "배송비는 무료입니다": ["배송비"],
      "Part AB-1234/X": ["ab1234x", "AB 1234", "ab-1234", "ＡＢ１２３４"],
      "Part AB-12345": ["AB12345"],
      "Part 12.345.678": ["12345678", "12-345-678"],
    };
    const { search } = await library({ "a.txt": Object.keys(lines).join("\n\n") });
    for (const [text, queries] of Object.entries(lines))
      for (const query of queries) expect([query, (await search(query))[0]?.text]).toEqual([query, text]);
    expect([await search("丝绸"), await search("ZZ-1")]).toEqual([[], []]);
    await expect(search("?!")).rejects.toMatchObject({ code: "VALIDATION_ERROR" });
  });

  it("reads a file again only when it has changed, and names those that it cannot read", async () => {
    const { search, searched, write, parsing, root } = await library({
      "d/a.txt": "price 10",
      "d/b.pdf": "no",
    });
    await search("price");
    expect((await searched("price")).warnings).toEqual([expect.stringContaining('"d/b.pdf"')]);
    expect(parsing).toHaveBeenCalledTimes(2);
    write("d/a.txt", "price 20");
    fs.utimesSync(join(root, "d/a.txt"), 1, 1);
    expect(await search("price")).toMatchObject([{ text: "price 20" }]);
    fs.rmSync(join(root, "d/a.txt"));
    expect([await search("price"), parsing.mock.calls.length]).toEqual([[], 3]);
  });

  it("keeps no more in memory than it has room for", async () => {
    const long = `${"a".repeat(790)}.\n`.repeat(1_250);
    const names = Array.from({ length: 13 }, (_, at) => [`d/${at}.md`, long]);
    const { search, parsing } = await library(Object.fromEntries(names));
    await search("price");
    await search("price");
    expect(parsing.mock.calls.length).toBeGreaterThan(13);
    expect(parsing.mock.calls.length).toBeLessThan(17);
  });
});

describe("excerpts", () => {
  const parts = Array.from({ length: 2_000 }, (_, at) => `P-${at};Bolt of size ${at};${at},50`);
  const FILES = {
    "shop/prices.csv": ["Part;Name;Price", ...parts].join("\n"),
    "shop/terms/delivery.md": "Within five days.",
    "shop/terms-old.md": "Within a month.",
    "shop/broken.pdf": "no",
    "margins.txt": "P-1717 costs us nothing.",
  };

  it("give only what is named, whole where it fits", async () => {
    const { excerpts, root } = await library(FILES);
    fs.symlinkSync(join(root, "margins.txt"), join(root, "shop/terms/link.txt"));
    const absent = ["shop/../margins.txt", "shop/terms/link.txt", "gone.md", "shop/te", "margins.txt/x", ""];
    expect(
      await excerpts(["shop/terms", "SHOP/terms/delivery.md", "shop/broken.pdf", ...absent], "P-1717", 100),
    ).toEqual({
      files: [{ name: "shop/terms/delivery.md", text: "Within five days.", isWhole: true }],
      unread: [...absent, "shop/broken.pdf"],
    });
  });

  it("give the rows that a letter asks about, under their header", async () => {
    const { excerpts } = await library(FILES);
    const chatter = Array.from(
      { length: 300 },
      (_, at) => `word${"abcdefghij"[at % 10]}${"klmnopqrst"[Math.floor(at / 30)]}`,
    );
    const query = `Hello,\n\n${chatter.join(" ")}\n\nWhat do bolts P1717 and p-42 cost?`;
    const { files } = await excerpts(["shop"], query, 200);
    const { text, isWhole } = files.find(({ name }) => name === "shop/prices.csv");
    expect([isWhole, text.split("\n")[0]]).toEqual([false, "Part | Name | Price"]);
    expect(text.split("\n")).toEqual(
      expect.arrayContaining(["P-42 | Bolt of size 42 | 42,50", "P-1717 | Bolt of size 1717 | 1717,50"]),
    );
    expect(files.filter((file) => file.isWhole)).toHaveLength(2);
    expect(files.map((file) => file.text).join("").length).toBeLessThanOrEqual(200);
  });
});

it("opens a store of version 2 with its registered files", async () => {
  const [path, file] = [
    join(scratchFolder(), "bridge.db"),
    join(fs.realpathSync(scratchFolder()), "terms.md"),
  ];
  fs.writeFileSync(file, "Net 30");
  const old = await openSqlite(path, KEY, {
    ...BRIDGE_FORMAT,
    migrations: BRIDGE_FORMAT.migrations.slice(0, 2),
  });
  old.run("insert into accounts values (1, 'ann@example.com', '{}'), (2, 'bob@example.com', '{}')");
  old.run("insert into knowledge values (1, 'Terms', ?1), (2, 'terms.md', ?1)", file);
  old.close();

  const db = await openSqlite(path, KEY, BRIDGE_FORMAT);
  onTestFinished(() => db.close());
  expect([await listKnowledge(db, 1, "INBOX"), await listKnowledge(db, 2)]).toEqual([
    [{ name: "Terms", size: 6 }],
    [{ name: "terms.md", size: 6 }],
  ]);
  const { content } = await readKnowledge({ db, folder: dirname(path) }, 1, "terms");
  expect(Buffer.from(content).toString()).toBe("Net 30");
  db.run("delete from accounts where id = 1");
  expect([db.all("select account from knowledge"), db.all("pragma foreign_key_check")]).toEqual([
    [{ account: 2 }],
    [],
  ]);
});
