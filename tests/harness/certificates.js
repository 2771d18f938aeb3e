// A private certificate authority, made with the openssl program.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { temporaryFolder } from "./files.js";

const NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];

/** `root` is the file to trust. issue() gives the files {cert, key}; `cert` holds an intermediate too. */
export function makeAuthority(t) {
  const folder = temporaryFolder(t);
  const make = (name, signer, extension) => {
    const [cert, key] = [`${name}.pem`, `${name}.key`].map((file) => path.join(folder, file));
    const signing = signer ? ["-CA", signer.cert, "-CAkey", signer.key] : [];
    const args = ["req", "-x509", ...NEW_KEY, "-subj", `/CN=${name}`, "-addext", extension, "-out", cert, "-keyout", key];
    execFileSync("openssl", [...args, ...signing], { stdio: "pipe" });
    return { cert, key };
  };
  const root = make("root", null, "keyUsage=keyCertSign");
  const intermediate = make("intermediate", root, "keyUsage=keyCertSign");
  return {
    root: root.cert,
    issue(name, names = "IP:127.0.0.1") {
      const leaf = make(name, intermediate, `subjectAltName=${names}`);
      fs.appendFileSync(leaf.cert, fs.readFileSync(intermediate.cert));
      return leaf;
    },
  };
}
