// Researcher, writer, editor and publisher: examples/research-to-writer and examples/publishing.
import { exampleContract, exampleText } from "./stage.js";

const weak = JSON.parse(exampleText("research-to-writer/weak-answer.json"));
const noAngle = JSON.parse(exampleText("research-to-writer/no-angle.json"));
const fenced = exampleText("research-to-writer/fenced-answer.txt");
const sound = { ...weak, findings: weak.findings.slice(0, 1), open_questions: weak.open_questions.slice(2) };
const unsure = { ...sound, findings: [weak.findings[0], { ...weak.findings[1], sources: ["https://docs.example.org/storage/sizing"] }] };
const unfinished = { ...sound, open_questions: weak.open_questions };
const quoted = { ...sound, findings: [{ ...sound.findings[0], confidence: "0.9" }] };
const pastRepair = { ...sound, findings: [{ ...sound.findings[0], confidence: "0.5" }] };
const [source] = sound.findings[0].sources;

const TOPICS = ["embedded-databases", "write-ahead-logs", "group-commit", "backup-drills", "schema-changes", "read-replicas", "index-bloat"];
const FIRST_TEXT = "Logs are good.";
const FINAL_TEXT =
  "A write-ahead log lets readers go on while one writer appends. For a service on one machine, that is often all the concurrency it needs.";

export class Publishing {
  #posts = 0;

  constructor(stage) {
    this.stage = stage;
  }

  /** The first version of the research contract gives no hints. */
  async setUp() {
    const first = exampleContract("contracts/research-to-writer.yaml");
    for (const condition of first.entry) delete condition.hint;
    await this.stage.publish(first);
    for (const name of ["draft-to-editor", "edit-to-publisher"]) {
      await this.stage.publish(exampleContract(`publishing/contracts/${name}.yaml`));
    }
  }

  improve() {
    return this.stage.publish(exampleContract("contracts/research-to-writer.yaml"));
  }

  weaken() {
    const contract = exampleContract("contracts/research-to-writer.yaml");
    contract.entry.find(({ id }) => id === "angle-chosen").waivable = true;
    contract.admission.ttl = "3d";
    return this.stage.publish(contract, "Short notes need no angle, and research from a Friday should last until Monday.");
  }

  #subject() {
    this.#posts++;
    return `post-${100 + this.#posts}-${TOPICS[this.#posts % TOPICS.length]}`;
  }

  #research(subject, state, evidence) {
    this.stage.work(3);
    return this.stage.submit("researcher", state, { contract: "research-to-writer", subject, evidence });
  }

  #draft(subject, state, text, { citation = source, upstream } = {}) {
    this.stage.work(4);
    const evidence = { text, citations: [citation] };
    return this.stage.submit("writer", state, { contract: "draft-to-editor", subject, evidence, upstream });
  }

  async #edit(draft, state, verdict, notes = "") {
    const admission = await this.stage.redeem("editor", draft);
    this.stage.work(3);
    const evidence = { ...admission.evidence, verdict, notes };
    const edit = await this.stage.submit("editor", state, { contract: "edit-to-publisher", subject: draft.subject, evidence });
    // Only an edit that passes finishes the draft's admission by itself.
    if (state === "rejected") await this.stage.finish("editor", admission);
    return edit;
  }

  async #release(edit) {
    await this.stage.decide(edit, "approve", "Read in full; the source supports it.", { state_digest: edit.state_digest });
    await this.stage.finish("publisher", await this.stage.redeem("publisher", edit));
  }

  /** One post from research to the site. `slips` is how likely a worker is to get it wrong at first. */
  async routine(slips) {
    const { stage } = this;
    const subject = this.#subject();
    if (stage.chance(slips * 0.7)) await this.#research(subject, "rejected", stage.pick([unsure, unsure, unfinished, pastRepair]));
    await stage.redeem("writer", await this.#research(subject, "cleared", stage.chance(slips) ? stage.pick([fenced, quoted, quoted]) : sound));
    if (stage.chance(slips / 2)) await this.#draft(subject, "rejected", FINAL_TEXT, { citation: "https://made-up.example/page" });
    const draft = await this.#draft(subject, "cleared", FINAL_TEXT);
    await this.#release(await this.#edit(draft, "awaiting_approval", "accept"));
  }

  /** Two pieces of research, a draft that the editor returns, and a second round that awaits approval. */
  async #chain() {
    const subject = this.#subject();
    const parts = [await this.#research(subject, "cleared", fenced), await this.#research(`${subject}-costs`, "cleared", sound)];
    for (const part of parts) await this.stage.redeem("writer", part);
    const upstream = parts.map(({ id }) => id);
    const first = await this.#draft(subject, "cleared", FIRST_TEXT, { upstream });
    await this.#edit(first, "rejected", "revise", "Say why logs are good.");
    const chain = await this.#draft(subject, "cleared", FINAL_TEXT, { upstream });
    return { chain, "awaiting-approval": await this.#edit(chain, "awaiting_approval", "accept") };
  }

  async #threeAttempts() {
    const subject = this.#subject();
    await this.#research(subject, "rejected", weak);
    await this.#research(subject, "rejected", unsure);
    return this.#research(subject, "cleared", fenced);
  }

  async scenes() {
    return {
      ...(await this.#chain()),
      "three-attempts": await this.#threeAttempts(),
      escalated: await this.#research(this.#subject(), "escalated", noAngle),
      "boundary-failed": await this.#research(this.#subject(), "rejected", weak),
      repaired: await this.#research(this.#subject(), "cleared", fenced),
    };
  }
}
