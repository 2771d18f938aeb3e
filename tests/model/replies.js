// What a reply, or the lack of one, says of its operation.

/** A rejected submission counts: it is a result, where a refusal has a code. */
export function isAccepted({ reply }) {
  return Boolean(reply?.body && !reply.body.code);
}

export function mayHaveHappened(operation) {
  return !operation.reply || isAccepted(operation);
}
