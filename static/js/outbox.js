// Keeps each draft and response in localStorage until the server has acknowledged it.

import { sendWithRetry } from "./network.js";

const FORMAT_VERSION = 1; // A record without `version` is version 1.
const PREFIX = `bisociate:${document.querySelector("#offline").dataset.person}:`;

/** Return `operation(localStorage)`, or null where the browser forbids storage. */
function withStorage(operation) {
  try {
    return operation(localStorage);
  } catch {
    return null; // The open page still has the words, and keeps sending them.
  }
}

/** Return the record of `trialId`. A record in another format is left in storage, unread. */
function readRecord(trialId) {
  const record = withStorage((storage) => JSON.parse(storage.getItem(PREFIX + trialId)));
  return (record?.version ?? 1) === FORMAT_VERSION ? record : null;
}

function writeRecord(trialId, entry, isSubmitted) {
  const record = JSON.stringify({ version: FORMAT_VERSION, entry, isSubmitted });
  withStorage((storage) => storage.setItem(PREFIX + trialId, record));
}

const deleteRecord = (trialId) => withStorage((storage) => storage.removeItem(PREFIX + trialId));

export function storeDraft(trialId, payload) {
  if (!readRecord(trialId)?.isSubmitted) writeRecord(trialId, payload, false);
}

/** Delete the stored draft of `trialId`, unless it is newer than the acknowledged `revision`. */
export function removeDraft(trialId, revision) {
  const record = readRecord(trialId);
  if (record && !record.isSubmitted && record.entry.revision <= revision) deleteRecord(trialId);
}

/** Resolve to the server's final reply to `payload`. A refused response becomes a draft again. */
export async function submitResponse(trialId, payload) {
  writeRecord(trialId, payload, true);
  const reply = await sendWithRetry("POST", `/api/trials/${trialId}/response/`, payload);
  if (reply.status === 400) writeRecord(trialId, payload, false);
  // A 404 keeps the record: another participant may be using this browser until its author returns.
  else if (reply.status < 300) deleteRecord(trialId);
  return reply;
}

/** Send the record that an earlier page left. Return whether it became the trial's response. */
async function resendRecord(trialId) {
  const { entry, isSubmitted } = readRecord(trialId) ?? {};
  if (!entry) return false;
  if (isSubmitted) {
    const { status } = await submitResponse(trialId, entry);
    if (status === 404) deleteRecord(trialId); // This is the author's page, so the trial is gone.
    if (status !== 400) return status < 300;
  }
  const draft = { ...entry, browser_ms: null }; // An old reading would postpone the deadline.
  const { status } = await sendWithRetry("PUT", `/api/trials/${trialId}/draft/?meter=off`, draft);
  // 409: the trial expired without this draft, which was typed before the deadline.
  if (status === 409) await submitResponse(trialId, { ...draft, timed_out: true });
  removeDraft(trialId, entry.revision);
  return status === 409;
}

async function flushOutbox() {
  const answeredIds = [];
  for (const key of withStorage(Object.keys) ?? []) {
    const trialId = key.slice(PREFIX.length);
    if (key.startsWith(PREFIX) && (await resendRecord(trialId))) answeredIds.push(trialId);
  }
  return answeredIds;
}

/** Resolves, once every record is sent, to the ids of the trials that they answered. */
export const outboxFlushed = flushOutbox();
