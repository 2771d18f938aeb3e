// A TCP proxy between a server and PostgreSQL, which can spoil one transaction or let nothing through.
import { once } from "node:events";
import net from "node:net";
import { atEnd } from "../harness/index.js";

/** COMMIT as a simple query: its type, its length, its text. */
const COMMIT = "Q\0\0\0\x0bCOMMIT\0";

class Relay {
  url;
  #sockets = new Set();
  #trap;
  #isFrozen = false;

  /**
   * Catches the COMMIT of the next transaction that sends `mark`, or with `at: "start"` that mark itself.
   * Gives {pass, cut, passAndCut, cutClient, passLate} once it holds it.
   */
  catch(mark, { at = "commit" } = {}) {
    return new Promise((resolve) => (this.#trap = { mark, at, resolve }));
  }

  /** Connections stay open, and new ones are taken, but no byte moves. */
  freeze() {
    this.#isFrozen = true;
    for (const socket of this.#sockets) socket.pause();
  }

  thaw() {
    this.#isFrozen = false;
    for (const socket of this.#sockets) socket.resume();
  }

  close() {
    for (const socket of this.#sockets) socket.destroy();
  }

  join(client, database) {
    const link = { client, database, isMarked: false, outlivesClient: false, onAnswer: undefined };
    client.on("data", (bytes) => this.#fromClient(link, bytes));
    database.on("data", (bytes) => (link.onAnswer ? link.onAnswer(bytes) : client.write(bytes)));
    client.on("close", () => link.outlivesClient || database.destroy());
    database.on("close", () => client.end());
    for (const socket of [client, database]) {
      this.#sockets.add(socket.setNoDelay());
      socket.on("error", () => {}).on("close", () => this.#sockets.delete(socket));
      if (this.#isFrozen) socket.pause();
    }
  }

  #fromClient(link, bytes) {
    const trap = this.#trap;
    const text = bytes.toString("latin1");
    if (trap && text.includes(trap.mark) && writes(link, text)) link.isMarked = true;
    else if (text.includes("ROLLBACK")) link.isMarked = false;
    if (trap && link.isMarked && (trap.at === "start" || text === COMMIT)) {
      this.#trap = undefined;
      link.isMarked = false;
      trap.resolve(choices(link, bytes));
    } else {
      link.database.write(bytes);
    }
  }
}

/** Whether the batch begins a transaction, which may be by the name of a statement that was prepared before. */
function writes(link, text) {
  link.begin = text.match(/P\0\0\0[^]([^\0]*)\0BEGIN\0/)?.[1] ?? link.begin;
  return text.includes("\0BEGIN\0") || (link.begin && text.includes(`\0${link.begin}\0`));
}

function choices(link, held) {
  const { client, database } = link;
  /** Sends what was held, and keeps the database's answer from the client. */
  const deliverUnheard = () =>
    new Promise((resolve) => {
      link.onAnswer = resolve;
      database.write(held);
    });
  return {
    pass: () => database.write(held),
    cut: () => client.destroy(),
    passAndCut: () => deliverUnheard().then(() => client.destroy()),
    /** The client gives up, and the database knows nothing of that until passLate(). */
    cutClient() {
      link.outlivesClient = true;
      client.destroy();
    },
    passLate: () => deliverUnheard().then(() => database.destroy()),
  };
}

/** A relay to the database at `db`. Its own `url` names the same database. */
export async function startRelay(t, db) {
  const url = new URL(db);
  const { hostname, port } = url;
  const relay = new Relay();
  const listener = net.createServer((client) => relay.join(client, net.connect(port, hostname)));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  atEnd(t, () => {
    relay.close();
    listener.close();
  });
  url.port = listener.address().port;
  relay.url = url.href;
  return relay;
}
