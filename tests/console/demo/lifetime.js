// The harness ties servers and folders to a test. A command has none, and uses this instead.

/** Runs `work` with a stand-in for a test, then undoes what the harness set up for it. */
export async function withLifetime(work) {
  const cleanups = [];
  try {
    await work({ after: (cleanup) => cleanups.push(cleanup) });
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}
