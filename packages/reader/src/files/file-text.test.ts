import { isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { docx, eml, pdf, pdfText, xlsx, zip } from "../../../../test/support/sample-files.ts";
import { READING_LIMITS } from "../limits.ts";
import { inThreadReader } from "../reader.ts";
import { WARNINGS } from "../warnings.ts";

const read = (name, content, contentType = "application/octet-stream") =>
  inThreadReader().text({ name, contentType, content: Buffer.from(content) });

describe("CSV", () => {
  const PRICES = 'Artikel;Preis\r\n"Tür; weiß";1.200,50 €\r\n';
  test.each([
    ["Windows-1252", iconv.encode(PRICES, "cp1252"), [WARNINGS.guessedCharset]],
    ["UTF-8 with a mark", `\ufeff${PRICES}`],
    ["UTF-16 with tabs", Buffer.from(`\ufeff${PRICES.replace(/;(?! )/g, "\t")}`, "utf16le")],
    ["commas", 'Artikel,Preis\n\nTür; weiß,"1.200,50 €",,\n'],
    ["a named delimiter", `sep=;\n${PRICES}`],
  ])("in %s", async (_, content, warnings = []) => {
    const text = "Artikel | Preis\nTür; weiß | 1.200,50 €";
    expect(await read("a.CSV", content, "application/vnd.ms-excel")).toEqual({
      text,
      hidden: "",
      warnings,
    });
  });

  test("in UTF-16 without a mark is not taken for text", async () => {
    const { text, warnings } = await read("a.csv", iconv.encode(PRICES, "utf16be"));
    expect([text, warnings]).toEqual([null, [WARNINGS.unreadableFile]]);
  });

  test.each([
    ["Prices, 2026\n\na;1,5\nb;2,5", "Prices, 2026\na | 1,5\nb | 2,5"],
    ["Price\n1,50\n2,75", "Price\n1,50\n2,75"],
    [
      "SKU,Sizes,Price\n1001,38;39,49.90\n1002,40;41,59.90",
      "SKU | Sizes | Price\n1001 | 38;39 | 49.90\n1002 | 40;41 | 59.90",
    ],
    [
      "Part, size, unit;Price\nBolt, M4;1,50\nNut, M4;0,20",
      "Part, size, unit | Price\nBolt, M4 | 1,50\nNut, M4 | 0,20",
    ],
    ['Item, Price\nApple, "1,200.00"', 'Item, Price\nApple, "1,200.00"'],
    ['a,"two\nlines"\nb,c', "a | two / lines\nb | c"],
    ['a,b\nc,d\ne,"f\ng,h', 'a,b\nc,d\ne,"f\ng,h'],
  ])("%j", async (content, text) => {
    expect((await read("a.csv", content)).text).toBe(text);
  });
});

describe("DOCX", () => {
  const run = (text, format = "") => `<w:r><w:rPr>${format}</w:rPr><w:t>${text}</w:t></w:r>`;
  const paragraph = (...runs) => `<w:p>${runs.join("")}</w:p>`;
  const cell = (content, format = "") => `<w:tc><w:tcPr>${format}</w:tcPr>${paragraph(content)}</w:tc>`;
  const WHITE = '<w:color w:val="FFFFFF"/>';

  test("keeps paragraphs, links and tables", async () => {
    const link = `<w:hyperlink r:id="hyperlink1">${run("terms")}</w:hyperlink>`;
    const table = `<w:tbl><w:tr>${cell(run("10", WHITE), '<w:shd w:fill="000080"/>')}${cell(run("20"))}</w:tr></w:tbl>`;
    const file = docx(paragraph(run("Our &lt;b&gt; "), link) + table);
    expect(await read("a.docx", file)).toEqual({
      text: "Our <b> terms (https://example.com/terms)\n10 | 20",
      hidden: "",
      warnings: [],
    });
  });

  test.each([
    run("secret", "<w:vanish/>"),
    run("secret", WHITE),
    run("secret", '<w:sz w:val="2"/>'),
    run("secret", '<w:rStyle w:val="Child"/>'),
    "<w:del><w:r><w:delText>secret</w:delText></w:r></w:del>",
  ])("hides %s", async (hidden) => {
    const styles =
      '<w:style w:styleId="Base"><w:rPr><w:vanish/></w:rPr></w:style><w:style w:styleId="Child"><w:basedOn w:val="Base"/></w:style>';
    const mark = "<w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr>";
    const file = docx(paragraph(mark, run("sho"), run("wn", '<w:vanish w:val="0"/>'), hidden), styles);
    expect(await read("a.docx", file)).toEqual({
      text: "shown",
      hidden: "secret",
      warnings: [WARNINGS.hiddenText],
    });
  });

  test("stops inflating at the limit, whatever size is declared", async () => {
    const bomb = docx(
      paragraph(run("Start")) + " ".repeat(READING_LIMITS.inflatedBytes) + paragraph(run("End")),
    );
    bomb.writeUInt32LE(100, bomb.lastIndexOf("PK\x01\x02") + 24);
    expect(await read("a.docx", bomb)).toMatchObject({ text: "Start", warnings: [WARNINGS.cut] });
  });
});

describe("XLSX", () => {
  const styles = `<numFmts><numFmt numFmtId="164" formatCode="#,##0.00 [$€-410]"/><numFmt numFmtId="165" formatCode="d/m/yy h:mm"/></numFmts>
    <fonts><font/><font><color theme="0"/></font></fonts><fills><fill/><fill><fgColor theme="4"/></fill></fills>
    <cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/><xf numFmtId="9"/><xf numFmtId="165"/><xf fontId="1" fillId="0"/><xf fontId="1" fillId="1"/></cellXfs>`;
  const text = (value, attributes = "") => `<c t="inlineStr" ${attributes}><is><t>${value}</t></is></c>`;

  test("shows cells in their formats and their columns", async () => {
    const sheet = `<row><c t="s" s="6"><v>0</v></c><c r="C1" s="1"><f>A1*2</f><v>1200.5</v></c></row>
      <row><c s="2"><v>46357</v></c><c s="3"><v>0.22</v></c><c s="4"><v>46357.5</v></c><c><v>0.30000000000000004</v></c><c t="b"><v>1</v></c></row>`;
    expect((await read("a.xlsx", xlsx(sheet, { strings: ["Bolt"], styles }))).text).toBe(
      "Sheet: Prices\nBolt |  | 1200.50 €\n2026-12-01 | 22% | 2026-12-01 12:00 | 0.3 | TRUE",
    );
  });

  test("rounds an accountant's format as it shows, and takes no colour from a fill that is off", async () => {
    const plain = `<fonts><font/></fonts><fills><fill><patternFill patternType="none"><fgColor rgb="FF000000"/></patternFill></fill></fills>
      <cellXfs><xf numFmtId="39" fontId="0" fillId="0"/><xf numFmtId="37"/></cellXfs>`;
    const sheet = `<row><c s="0"><v>11.8881</v></c><c s="1"><v>-1200.4</v></c></row>`;
    expect((await read("a.xlsx", xlsx(sheet, { styles: plain }))).text).toBe("Sheet: Prices\n11.89 | -1200");
  });

  test("leaves out hidden sheets, rows, columns and white cells", async () => {
    const sheet = `<col min="2" max="2" hidden="1"/><row>${text("shown")}${text("column")}${text("white", 's="5"')}</row><row hidden="1">${text("row")}</row>`;
    const file = xlsx(sheet, { styles, hiddenSheet: `<row>${text("sheet")}</row>` });
    expect(await read("a.xlsx", file)).toEqual({
      text: "Sheet: Prices\nshown",
      hidden: "column\nrow\nwhite\nsheet",
      warnings: [WARNINGS.hiddenText],
    });
  });

  test.each([
    ["", ""],
    ['<cfRule type="cellIs" dxfId="0"/>', "\nwhite"],
  ])("shows a white cell only where a conditional format has a rule: %j", async (rule, shown) => {
    const sheet = `<row>${text("white", 's="5"')}</row><conditionalFormatting sqref="A1:Z99">${rule}</conditionalFormatting>`;
    expect((await read("a.xlsx", xlsx(sheet, { styles }))).text).toBe(`Sheet: Prices${shown}`);
  });

  test("a cell in the far corner, or one long string in every cell, costs little", async () => {
    const corner = await read("a.xlsx", xlsx(`<row r="1048576">${text("far", 'r="XFD1048576"')}</row>`));
    expect(corner.text).toMatch(/\| far$/);
    const row = `<row>${'<c t="s"><v>0</v></c>'.repeat(10_000)}</row>`;
    const { text: long, warnings } = await read("a.xlsx", xlsx(row, { strings: ["x".repeat(500_000)] }));
    expect([long.length, warnings]).toEqual([READING_LIMITS.fileCharacters, [WARNINGS.cut]]);
  });
});

describe("PDF", () => {
  test("keeps lines and columns, and hides tiny print", async () => {
    const page =
      pdfText("Total", 50, 700) +
      pdfText("120 \\200", 300, 700) +
      pdfText("Thanks", 50, 650) +
      pdfText("secret", 50, 600, 0.5);
    expect(await read("scan", pdf(page))).toEqual({
      text: "Total | 120 €\nThanks",
      hidden: "secret",
      warnings: [WARNINGS.hiddenText],
    });
  });

  test.each([
    ["white", `1 g ${pdfText("a secret", 50, 600)}`],
    ["unpainted", `3 Tr ${pdfText("a secret", 50, 600)}`],
    ["black on black", `40 590 200 30 re f ${pdfText("a secret", 50, 600)}`],
  ])("hides %s text", async (_, commands) => {
    expect(await read("a.pdf", pdf(pdfText("a secret shown", 50, 700) + commands))).toMatchObject({
      text: "a secret shown",
      hidden: "a secret",
    });
  });

  test.each([
    ["white text on a dark box", `q 0 0 0.5 rg 40 590 200 30 re f Q 1 g ${pdfText("shown", 50, 600)}`],
    ["text after the colour is restored", `q 1 g Q ${pdfText("shown", 50, 600)}`],
    [
      "the text layer of a scan",
      `q 595 0 0 842 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G ID ab EI Q 3 Tr ${pdfText("shown", 50, 600)}`,
    ],
  ])("keeps %s", async (_, commands) => {
    expect(await read("a.pdf", pdf(commands))).toEqual({ text: "shown", hidden: "", warnings: [] });
  });

  test("says when a font needs tables that are not in the file", async () => {
    const font =
      "/Subtype /Type0 /Encoding /UniGB-UCS2-H /DescendantFonts [<< /Subtype /CIDFontType0 /FontDescriptor << /FontName /STSong-Light >> >>]";
    expect((await read("a.pdf", pdf(pdfText("ab", 50, 600), 1, font))).warnings).toContain(
      WARNINGS.undecodable,
    );
  });

  test("says when there is no text", async () => {
    expect(await read("a.pdf", pdf(""))).toMatchObject({ text: "", warnings: [WARNINGS.noTextLayer] });
  });
});

test("HTML, plain text and messages are cleaned as a body is", async () => {
  expect(await read("a.html", "<p>shown<p hidden>secret")).toMatchObject({ text: "shown", hidden: "secret" });
  expect(await read("notes", "a\u200bb\r\nc", "text/plain")).toMatchObject({
    text: "ab\nc",
    warnings: [WARNINGS.invisibleCharacters],
  });
  expect((await read("a.txt", iconv.encode("Łódź", "latin2"), "text/plain; charset=iso-8859-2")).text).toBe(
    "Łódź",
  );
  expect((await read("a.eml", eml("Subject: Hi", "", "Body"))).text).toBe("Subject: Hi\n\nBody");
});

test.each([
  ["a.png", "\x89PNG", []],
  ["a.zip", zip({ "a.txt": "text" }), []],
  ["a.pdf", "%PDF-1.4 and no more", [WARNINGS.unreadableFile]],
  ["a.docx", docx("").subarray(0, 100), [WARNINGS.unreadableFile]],
  ["a.xlsx", "not a workbook", [WARNINGS.unreadableFile]],
  ["a.txt", Buffer.alloc(100), [WARNINGS.unreadableFile]],
])("%s has no text", async (name, content, warnings) => {
  const forTheGuard = isUtf8(Buffer.from(content)) ? Buffer.from(content).toString() : "";
  expect(await read(name, content)).toEqual({ text: null, hidden: forTheGuard, warnings });
});
