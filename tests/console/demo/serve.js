// The command behind scripts/demo.
import { parseArgs } from "node:util";
import { startDemo } from "./index.js";
import { withLifetime } from "./lifetime.js";

function printTable(title, rows) {
  console.log(`\n${title}`);
  for (const [name, value] of rows) console.log(`  ${name.padEnd(20)}${value}`);
}

const { values } = parseArgs({ options: { folder: { type: "string" }, listen: { type: "string" } } });

await withLifetime(async (lifetime) => {
  const stopped = new Promise((resolve) => ["SIGINT", "SIGTERM"].forEach((signal) => process.once(signal, resolve)));
  const { server, keys, handoffs } = await startDemo(lifetime, values);
  console.log("Two weeks of the example pipelines. Every worker is scripted: no model ran.");
  printTable("Handoffs", Object.entries(handoffs).map(([name, id]) => [name, `${server.url}/#/handoffs/${id}`]));
  printTable("Keys", Object.entries(keys));
  console.log(`\nThe console is at ${server.url}/ until you press Ctrl-C.`);
  await stopped;
});
