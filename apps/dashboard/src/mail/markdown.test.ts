import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { describe, expect, it } from "vitest";
import { Markdown } from "./markdown.tsx";

const html = (text) =>
  renderToStaticMarkup(createElement(Markdown, { text })).replace(/^<div[^>]*>|<\/div>$/g, "");

const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#x27": "'" };
const withoutBlankLines = (text) => text.replace(/\n+/g, "\n").trimEnd();
const read = (text) =>
  withoutBlankLines(
    html(text)
      .replace(/<\/(p|li|pre)>/g, "\n")
      .replace(/<[^>]+>/g, "")
      .replace(/&([^;]+);/g, (_, name) => ENTITIES[name]),
  );

describe("Markdown", () => {
  it.each([
    "1. first\n5. fifth\n9. ninth",
    "3) third\n3) third again\n007) last",
    "2024. A good year",
    "+ added\n- removed",
    "--- a/f.py\n+++ b/f.py\n@@ -1,3 +1,3 @@\n ## sum\n-    return 1\n+    return 2\n     pass",
    "- if a:\n-     b()\n+  c()\n+\td()",
    "2*3*4 and 2**3**4 and 2 * 3 * 4",
    "__init__.py, __name__ == '__main__' and _private_",
    "logs/*.log and src/*.ts",
    "**/*.ts and src/** or src/**/test/**/*.js",
    "rm *tmp* and *.log, *.txt",
    "def f(*args, **kwargs): g(**{'a': 1}); g(**{'b': 2})",
    "card ****1234**** expired",
    "* * * * * run",
    "* * * * *",
    String.raw`\\server\share\*.txt and C:\_build\.cache and \d+\.\d+\$`,
    "make \\\n  all",
    "&amp; is written &amp;amp; in ?a=1&copy;=2",
    "Al <al@example.com> and <https://example.com> and <std::vector>",
    "handlers[name](args), jobs[0]() and vec![1]()",
    "[the file](src/main.ts) and ![a chart](chart.png)",
    ">>> 1 + 1\n2",
    ">= 3.2",
    "# not the total",
    "Total\n===",
    "a / b\n~~~^~~\nZeroDivisionError",
    "about ~~5~~6 and ~/a ~/b",
    "jobs:\n  test:\n    runs: 1\n\n  lint:\n    runs: 2",
    "def f():\n    a = 1\n\n    return a",
    "name    size\nlong-a  1",
  ])("shows %j as it was written", (text) => {
    expect(read(text)).toBe(withoutBlankLines(text));
  });

  it.each([
    ["**Done.** (**All** of it)", "<p><strong>Done.</strong> (<strong>All</strong> of it)</p>"],
    ["**`a.ts`**: ~~old~~, *new*", "<p><strong><code>a.ts</code></strong>: <s>old</s>, *<em>new</em>*</p>"],
    ["这是**重点**内容", "<p>这是<strong>重点</strong>内容</p>"],
    ["**注意：**内容", "<p><strong>注意：</strong>内容</p>"],
    ["**a**/**b**", "<p><strong>a</strong>/<strong>b</strong></p>"],
    ["✅**a**→**.env**", "<p>✅<strong>a</strong>→<strong>.env</strong></p>"],
    ["-   a\nkey: 1", '<ul dir="auto"><li><span class="marker">- </span>a</li></ul><p>key: 1</p>'],
    ["## Plan\n---", '<p class="heading h2">Plan</p><hr/>'],
    ["Run:\n```\na *b*\n```", "<p>Run:</p><pre>a *b*\n</pre>"],
    [
      "> Ship it?\n> > Now?\nNo.",
      "<blockquote><p>Ship it?</p><blockquote><p>Now?</p></blockquote></blockquote><p>No.</p>",
    ],
    ["5. five", '<ol dir="auto"><li value="5"><span class="marker">5. </span>five</li></ol>'],
    ["setup.py and README.md", "<p>setup.py and README.md</p>"],
  ])("formats %j", (text, markup) => {
    expect(html(text)).toBe(markup);
  });
});
