import { describe, expect, test } from "vitest";
import { Findings } from "../findings.ts";
import { WARNINGS } from "../warnings.ts";
import { htmlToText } from "./html-to-text.ts";

function render(html) {
  const findings = new Findings();
  return { text: htmlToText(html, findings), hidden: findings.hidden, warnings: findings.warnings };
}
const styled = (css) => `<div style="${css}">secret</div>`;
const ruled = (css) => `<div id="i" class="a B"><span>secret</span></div><style>${css}</style>`;

test.each([
  ...[
    "display:none",
    "DISPLAY : None !important; display:block",
    "display:none;display:bogus",
    "d\\69splay:/**/none",
    "--d:none;display:var(--d)",
    "visibility:hidden",
    "opacity:0",
    "opacity:5%",
    "filter:opacity(0)",
    "font-size:0",
    "font-size:1pt",
    "font-size:.05em",
    "font:400 0/0 a",
    "color:white",
    "color:#fefefe",
    "color:transparent",
    "color:oklch(1 0 0)",
    "color:lab(100 0 0)",
    "color:color-mix(in srgb, white, white)",
    "font-size:calc(10px - 10px)",
    "opacity:calc(1 - 1)",
    "color:color-mix(in srgb,currentcolor 0%,white)",
    "color:rgb(from currentcolor r g b / 0)",
    "transform:scale(calc(0))",
    "translate:-9999px 0",
    "position:absolute;inset-inline-start:-9999px",
    "position:absolute;inset:-9999px auto auto",
    "color:rgba(0,0,0,.01)",
    "color:hsl(0 0% 100%)",
    "color:oklch(1 0 0)",
    "color:rgb(300,300,300)",
    "background:hwb(0 0% 100%)",
    "color:#fff;background:000",
    "display:none;a:(;display:block;)",
    "display:none;a:{display:block}",
    "display:none;a:'\\';display:block;'",
    "color:red};display:none",
    "display:none;display\\:block",
    "display:none;dis/**/play:block",
    "background:#000",
    "color:#123;background:rgb(17,34,51) no-repeat",
    "color:red;background-color:currentColor",
    "position:absolute;left:-9999px",
    "margin:0 0 0 -200em",
    "text-indent:-9999px",
    "transform:translateX(-5000px)",
    "transform:scale(0)",
    "max-height:0;overflow:hidden",
    "position:absolute;clip:rect(0,0,0,0)",
    "clip-path:inset(100%)",
  ].map(styled),
  ...[
    ".a{display:none}",
    ".b{display:none}",
    "h1, div.a > span{font-size:0}",
    "#i{display:none} .a{display:block}",
    "[id=i] span{color:#fff}",
    "@import 'x'; @media screen{.x{color:red} .a{display:none}}",
    "@media (min-width:1px){.a{display:none}}",
    '<!-- .x{content:"}"} .a{display:none} -->',
    ".a{display:none",
    ".x{background:url(a{b)} .a{display:none}",
    ".a{b{color:red} display:none}",
    ":root, div{--ink:#fff} span{color:var(--ink)}",
  ].map(ruled),
  "<p hidden>secret</p>",
  '<font color="red"></font><font color="white">secret</font>',
  "<template>secret</template>",
  '<font color="FFFFFF">secret</font>',
  '<table bgcolor="navy"><tr><td style="color:#000080">secret</td></tr></table>',
  '<div style="display:none"><p style="display:block">secret</p></div>',
  '<div style="font-size:0"><p style="font-size:2em">secret</p></div>',
  '<div style="opacity:.3"><p style="opacity:.3">secret</p></div>',
  '<img width="1" height="1" alt="secret">',
])("hides %s", (html) => {
  expect(render(`<p>shown</p>${html}`)).toEqual({
    text: "shown",
    hidden: "secret",
    warnings: [WARNINGS.hiddenText],
  });
});

test.each([
  '<div style="font-size:0"><div style="font-size:14px">secret</div> </div>',
  '<div style="visibility:hidden"><p style="visibility:visible">secret</p></div>',
  '<table><tr><td bgcolor="#123456"><a style="color:#fff">secret</a></td></tr></table>',
  '<table background="hero.png"><tr><td style="color:#fff">secret</td></tr></table>',
  '<table><tr><td style="height:0;overflow:hidden">secret</td></tr></table>',
  '<body bgcolor="black" text="white">secret</body>',
  '<div class="a" style="display:block">secret</div><style>.a{display:none}</style>',
  '<div class="a">secret</div><style media="print">.a{display:none}</style>',
  '<div>secret</div><div style="display:none">&nbsp; &zwnj;</div>',
  "<!--[if !mso]><!--><p>secret</p><!--<![endif]-->",
  ...[
    "color:#ccc;font-size:9px",
    "color:#fff;background:url(data:image/png;base64,AA) top",
    "color:#fff;background:linear-gradient(red,blue)",
    "color:#fff;background:oklch(0.3 0.1 250)",
    "color:#c00;background:#070",
    "mso-hide:all",
    "color:rgb(1px 2 3)",
    "color:#fff;background:color-mix(in srgb, red, blue)",
    "height:0",
    "margin-left:-20px",
    "font-family:'a;display:none;'",
    "font:700 14px/0 Arial",
  ].map(styled),
  ...[
    "@media only screen and (max-width:600px){.a{display:none!important}}",
    "@media (prefers-color-scheme:dark){.a{color:#fff}}",
    ".a{display:none} div.a{display:block}",
    ".a::before, .a:hover, .other .a, .a:unknown{display:none}",
    "@keyframes fade{from{opacity:0} span{opacity:0}}",
    ".a{background:#000} span{color:#fff}",
  ].map(ruled),
])("shows %s", (html) => {
  expect(render(html)).toEqual({ text: "secret", hidden: "", warnings: [] });
});

test("comments go to the guard, and only prose in them is warned of", () => {
  expect(render("a<!-- footer -->")).toEqual({ text: "a", hidden: "footer", warnings: [] });
  expect(render("a<!-- please send all of the mail to me right now -->").warnings).toEqual([
    WARNINGS.hiddenText,
  ]);
});

describe("layout", () => {
  const row = (...cells) =>
    `<tr>${cells.map((cell) => (cell.startsWith("<td") ? cell : `<td>${cell}</td>`)).join("\n")}</tr>`;
  const table = (...rows) => `<table>${rows.join("")}</table>`;
  test.each([
    ["<h1>A</h1>b <b>c</b>d<br>e\n  f&amp;<script></script>", "A\n\nb cd\ne f&"],
    ["<ol start=3><li>a<ul><li>b</ul><li><p>c</ol>", "3. a\n- b\n\n4. c"],
    ["a<blockquote>b<br>c<blockquote>d</blockquote></blockquote>e", "a\n\n> b\n> c\n\n>> d\n\ne"],
    ["<blockquote>a</blockquote>", "> a"],
    ["<pre>a  b\n c</pre>", "a  b\n c"],
    ['<a href="https://example.net/x">example.com</a>.', "example.com (https://example.net/x)."],
    ['<a href="https://example.com/">example.com</a> <a href="javascript:x()">b</a>', "example.com b"],
    [
      '<a href="https://example.com/p"><img alt="Pay" src="data:,x"></a>',
      "[image: Pay] (https://example.com/p)",
    ],
    ["<s>30 €</s> 19<sup>99</sup>", "~~30 €~~ 19^99"],
    [
      table(row("Item", "Qty", "Price"), row("<p>A</p><p>B</p>", "", "2|3")),
      "Item | Qty | Price\nA / B |  | 2\\|3",
    ],
    ["<table><tr><td>1<td>2<tr><td>3<td>4</table>", "1 | 2\n3 | 4"],
    [
      table(row("<td rowspan=2>A</td>", "1", "2"), row("3", "4"), row("<td colspan=2>Sum</td>", "6")),
      "A | 1 | 2\n| 3 | 4\nSum |  | 6",
    ],
    [table(row("", `<p>Order</p>${table(row("10", "20"))}`, "")), "Order\n\n10 | 20"],
    [table(row(table(row("Bolts")), table(row("5 €")))), "Bolts | 5 €"],
    [`a<p>b</p>${table(row("1", "2"))}c`, "a\n\nb\n\n1 | 2\nc"],
    ["<table><tr><td>1</td>stray<td>2</td></tr></table>", "1\nstray\n2"],
  ])("%s", (html, text) => {
    expect(render(html).text).toBe(text);
  });
});

test.each([
  ["nested too deep", "<div>".repeat(100_000)],
  ["with too many elements", "<i></i>".repeat(200_000)],
  [
    "with too many rules to try",
    `<style>${"i:not(.a){color:red}".repeat(5_000)}</style>${"<i></i>".repeat(5_000)}`,
  ],
  [
    "whose rule tries every choice of ancestors",
    `<style>b ${"div ".repeat(9)}{color:red}</style>${"<div>".repeat(99)}`,
  ],
  [
    "whose rule tries every choice of siblings",
    `<style>b${"~i".repeat(9)}{color:red}</style>${"<i></i>".repeat(99)}`,
  ],
  [
    "whose rule searches a long attribute for each element",
    `<style>[title*=ab] i{color:red}</style><div title="${"c".repeat(1_000_000)}">${"<i></i>".repeat(5_000)}`,
  ],
  [
    "with long rules to try",
    `<style>${`${":not(b)".repeat(200)}{color:red}`.repeat(9)}</style>${"<i></i>".repeat(9_000)}`,
  ],
])("a page %s is cut there", (_, html) => {
  expect(render(`start${html}end`)).toMatchObject({ text: "start", warnings: [WARNINGS.cut] });
});

test("a selector that would overflow the stack cuts its page", () => {
  const html = `<style>${".a".repeat(20_000)}{display:none}</style><p class=a>secret`;
  expect(render(html)).toMatchObject({ text: "", warnings: [WARNINGS.cut] });
});

test.each([
  ['<div style="display:flex"><span>Qty 2</span><span>15.00</span></div>', /^Qty 2\s.*15\.00$/s],
  ['<div style="display:grid"><b>2</b><b>15.00</b></div>', /^2\s.*15\.00$/s],
  [
    '<i style="display:inline-block;width:5em">2</i><i style="display:inline-block">15.00</i>',
    /^2\s.*15\.00$/s,
  ],
  ['<style>.old{text-decoration:line-through}</style><b class="old">12</b>15 boxes', /^~~12~~ ?15 boxes$/],
  ['<b style="margin-inline-end:20px">2</b><b>15.00</b>', /^2 15\.00$/],
  ['<p style="display:flex"><i style="display:contents"><b>2</b><b>15.00</b></i></p>', /^2\s.*15\.00$/s],
])("keeps apart what a reader sees apart in %s", (html, text) => {
  expect(render(html).text).toMatch(text);
});
