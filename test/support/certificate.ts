import { generate } from "selfsigned";

/** Returns `{cert, key}` in PEM. */
export async function selfSignedFor(host: string, name = host) {
  const { cert, private: key } = await generate([{ name: "commonName", value: name }], {
    algorithm: "sha256",
    extensions: [{ name: "subjectAltName", altNames: [{ type: 2, value: host }] }],
  });
  return { cert, key };
}
