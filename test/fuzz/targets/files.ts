// Attachments. The damage goes inside the zip file and the PDF's stream, as well as to the containers.

import { strFromU8, unzipSync, zipSync } from "fflate";
import { seemsCsv } from "../../../packages/reader/src/files/csv.ts";
import { fileToText } from "../../../packages/reader/src/files/file-text.ts";
import { Findings } from "../../../packages/reader/src/findings.ts";
import { docx, pdf, xlsx } from "../../support/sample-files.ts";
import type { Dice } from "../dice.ts";
import { grammar } from "../grammar.ts";
import { asBytes, asText, mutate, mutateOne } from "../mutate.ts";
import type { Target } from "../target.ts";

const expand = grammar({
  text: "Total|12,50|a &amp; b|_x000D_|$number",
  colour: "FFFFFF|000000|auto|FFFF0000",
  table: "$commas*$commas|sep=;\n$semicolons*|$semicolons*$semicolons|a\tb\n$text\t$text\n",
  commas: "$value,$value,$value\r\n",
  semicolons: "$value;$value\n",
  value: '$text|"a ""b"", c"|"two\nlines"|',

  block: [
    "<w:p><w:pPr>$format*</w:pPr>$run$run*</w:p>",
    '<w:tbl><w:tblPr><w:tblStyle w:val="$id"/></w:tblPr><w:tr>$box*</w:tr><w:tr>$box*</w:tr></w:tbl>',
    '<w:background w:color="$colour"/><w:txbxContent>$block</w:txbxContent>',
  ],
  box: '<w:tc><w:tcPr><w:gridSpan w:val="$number"/>$format</w:tcPr>$block</w:tc>',
  run: '<w:r><w:rPr>$format*</w:rPr><w:t>$text</w:t><w:tab/><w:br/></w:r>|<w:del>$run</w:del>|<w:hyperlink r:id="hyperlink1">$run</w:hyperlink>|<mc:Fallback>$run</mc:Fallback>',
  format:
    '<w:numPr/>|<w:vanish w:val="$number"/>|<w:sz w:val="$number"/>|<w:color w:val="$colour"/>|<w:shd w:fill="$colour"/>|<w:highlight w:val="white"/>|<w:rStyle w:val="$id"/>',
  style: '<w:style w:styleId="$id"><w:basedOn w:val="$id"/>$format*</w:style>',
  id: "a|b|c",

  sheet: '<col min="$number" max="$number" hidden="$number"/>$row$row*',
  row: '<row ht="$number">$cell$cell*</row>',
  cell: '<c r="$column1" s="$index"><v>$number</v></c>|<c t="s"><v>$index</v></c>|<c t="b"><v>1</v></c>|<c t="inlineStr"><is><t>$text</t><rPh><t>x</t></rPh></is></c>',
  column: "A|B|C|AA|XFD|ZZZ",
  index: "0|0|1|1|$number",
  looks:
    '<numFmts><numFmt numFmtId="164" formatCode="$pattern$pattern*"/></numFmts><fonts><font><sz val="$number"/><color rgb="$colour"/></font></fonts><fills><fill><fgColor theme="$index"/></fill></fills><cellXfs><xf numFmtId="164" fontId="$index" fillId="$index"/><xf numFmtId="$number"/></cellXfs>',
  pattern:
    "0.00|#,##0|%|;|yyyy-mm-dd|[h]:mm|ss.000|# ?/?|?????????/?????????|E+00|[Red]|[&gt;$number]|*x|_)|@|B2",

  drawing: [
    "BT /F1 $number Tf $number $number Td (Some words) Tj ET\n",
    "BT /F1 12 Tf $number Tr 50 700 Td [(A) $number (B\\$number)] TJ T* <00ff> Tj ET\n",
    "q $number 0 0 $number $number $number cm $drawing* Q\n",
    "$number $number $number rg $number $number $number $number re $paint\n",
    "$number $number m $number $number l h $paint\n",
    "/F1 gs /F1 sh /F1 Do /Pattern cs /F1 scn Q\n",
    "BI /W $number /H $number /BPC 8 /CS /G ID abcd EI\n",
  ],
  paint: "f|f*|B|S|W n",
});

const OFFICE = {
  docx: (dice: Dice) => docx(expand(dice, "$block$block*"), expand(dice, "$style*")),
  xlsx: (dice: Dice) =>
    xlsx(expand(dice, "$sheet"), {
      strings: ["One", "Two"],
      styles: expand(dice, "$looks"),
      hiddenSheet: expand(dice, "$sheet"),
    }),
};

/** With a fixed time, so that a seed always gives the same bytes. */
const zipped = (parts: Record<string, string>) =>
  zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, asBytes(xml)])), {
    mtime: "2027-01-01T12:00",
  });
const partsOf = (file: Uint8Array) =>
  Object.fromEntries(Object.entries(unzipSync(file)).map(([path, xml]) => [path, strFromU8(xml, true)]));

const read = async (name: string, content: Uint8Array) =>
  !!(await fileToText({ name, contentType: "application/octet-stream", content }, new Findings()))?.trim();

const office = (kind: keyof typeof OFFICE): Target<Record<string, string>> => ({
  make(dice) {
    const parts = partsOf(OFFICE[kind](dice));
    const damaged = mutateOne(dice, Object.values(parts));
    return Object.fromEntries(Object.keys(parts).map((path, at) => [path, damaged[at]]));
  },
  run: (parts) => read(`file.${kind}`, zipped(parts)),
});

/** PDF.js takes quadratic time over nested states, and only the time limit of the reader's process ends that. */
const withShallowStates = (text: string) => {
  let left = 1_000;
  return text.replace(/q/g, (save) => (left-- > 0 ? save : "Q"));
};

export const targets: Record<string, Target> = {
  csv: {
    make: (dice) => mutate(dice, expand(dice, "$table")),
    run(text: string) {
      seemsCsv(text);
      return read("file.csv", asBytes(text));
    },
  },
  docx: office("docx"),
  xlsx: office("xlsx"),
  zip: {
    make: (dice) => mutate(dice, asText(zipped(partsOf(dice.pick(Object.values(OFFICE))(dice))))),
    run: (text: string) => read("file.docx", asBytes(text)),
    // What yauzl and zlib throw. The reader makes it a warning.
    refuses: (error) => error instanceof Error && error.name === "Error",
  },
  pdf: {
    make(dice) {
      const drawing = expand(dice, "$drawing$drawing*$drawing*");
      return dice.oneIn(3)
        ? withShallowStates(mutate(dice, asText(pdf(drawing, 0))))
        : asText(pdf(asBytes(withShallowStates(mutate(dice, drawing)))));
    },
    run: (text: string) => read("file.pdf", asBytes(text)),
    // What PDF.js throws, likewise.
    refuses: (error) => error instanceof Error && /^(?:InvalidPDF|UnknownError)Exception$/.test(error.name),
  },
};
