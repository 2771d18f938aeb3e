// Reads the Markdown of a brief: headings, fenced blocks and lines of prose. It never makes a link or HTML.

/** @typedef {{kind: "heading", level: number, text: string} | {kind: "code", text: string}
 *   | {kind: "quoted", label: string, text: string} | {kind: "prose", text: string}} Block */

/** @param {string} line @returns {Block} */
function readLine(line) {
  const heading = /^(#{1,3}) (.*)$/s.exec(line);
  if (heading) return { kind: "heading", level: heading[1].length, text: heading[2] };
  // What follows these labels is the contract author's text, in which only the server's escapes mean anything.
  const quoted = /^(Purpose|Hint): (.*)$/s.exec(line);
  if (quoted) return { kind: "quoted", label: quoted[1], text: quoted[2].replace(/\\([\\<])/g, "$1") };
  return { kind: "prose", text: line };
}

/** @param {string} markdown @returns {Block[]} */
export function readBlocks(markdown) {
  const lines = markdown.split("\n");
  /** @type {Block[]} */
  const blocks = [];
  for (let at = 0; at < lines.length; at++) {
    const fence = /^(`{3,})\w*$/.exec(lines[at]);
    if (fence) {
      const start = ++at;
      while (at < lines.length && lines[at] !== fence[1]) at++;
      blocks.push({ kind: "code", text: lines.slice(start, at).join("\n") });
    } else if (lines[at] !== "") blocks.push(readLine(lines[at]));
  }
  return blocks;
}
