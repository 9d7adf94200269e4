/** The limits that no setting changes. */
export const LIMITS = {
  subjectCharacters: 200,
  bodyBytes: 64_000,
  /** How many messages one forward may hold, and how many bytes they may take with its own text. */
  forwardDepth: 5,
  forwardBytes: 256_000,
  recipients: 20,
  /** Of a message to `everyone`, and so of any envelope. */
  teamRecipients: 50,
  /** For one agent. */
  keptMessages: 500,
  attachments: 10,
  /** Of the attachments that one call gives as text or base64. */
  attachmentBytes: 1024 * 1024,
  /** Of all of one message's files together, uploaded ones too. */
  fileBytes: 25 * 1024 * 1024,
  linkMinutes: 10,
  /** How long an upload waits for a message, and an unfinished one for its next chunk. */
  uploadMinutes: 60,
  stalledUploadMinutes: 10,
  /** For one agent. */
  unsentUploads: 100,
  attachmentNameCharacters: 120,
  /** A wait, for a client that takes progress notifications. */
  longestWaitSeconds: 1_800,
  /** Any other wait: many clients give up on a call that is silent for a minute. */
  silentWaitSeconds: 50,
  /** For one agent on one relay, as are its searches. */
  waitersPerAgent: 8,
  searchesPerAgent: 4,
  searchTerms: 20,
  snippetCharacters: 160,
  /** One search stops at either, and gives a cursor. */
  searchMessages: 5_000,
  searchBytes: 6 * 1024 * 1024,
  loopMinutes: 10,
  /** The most that a relay may let a request wait for its decision. */
  longestApprovalDays: 7,
  /** How long a bridge, whose machine may be asleep, has to take up an approval. */
  approvedHours: 24,
  /** From when outside mail expired or failed. */
  renewalDays: 7,
  /** Of reply rules. */
  noticesPerAccount: 100,
  noticeDays: 30,
  /** For one agent, or of a bridge's own. */
  openRequests: 100,
  /** That one touch of a passkey approves. */
  requestsAtOnce: 50,
  approvalLogDays: 7,
  noteCharacters: 2_000,
  passkeyCheckMinutes: 5,
  /** From the operator's request until a supervised account can be given a new passkey. */
  recoveryHours: 72,
  pushBrowsersPerAccount: 10,
  /** Between two pushes for one agent's mail to its human. */
  mailPushMinutes: 10,
  pairingMinutes: 15,
  /** Between the time in an envelope and the clock of whoever takes it. */
  clockToleranceMinutes: 5,
  bridgesPerAccount: 10,
  agentsPerBridge: 50,
  /** A bridge that has not been heard of for this long is reported to its owner. */
  bridgeSilenceMinutes: 5,
  /** Between two check-ins of a running bridge. */
  checkInSeconds: 30,
  /** From a call until the bridge's answer. Clients give up after a minute. */
  bridgeCallSeconds: 45,
  /** For one agent on one relay. */
  bridgeCallsPerAgent: 8,
  /** An agent keeps this many copies of outside mail, and as many bytes of them as its quota. */
  bridgedCopies: 1_000,
  /** The rest of a longer text is fetched from the bridge. */
  bridgedBodyBytes: 16_000,
  summaryBytes: 12 * 1024,
  /** Of `to` or `cc`, display names included. */
  addressListCharacters: 8_000,
  idempotencyKeyCharacters: 256,
  idempotencyDays: 7,
  passphraseCharacters: 1_024,
  requestBytes: 2 * 1024 * 1024,
  /** Of a request whose credential has not been checked, or that has none. */
  smallRequestBytes: 16 * 1024,
  /** Entries in all of a request's lists and objects together. The longest list is of a send's aliases. */
  requestValues: 10_000,
  requestDepth: 64,
  resultBytes: 32_000,
  /** Of a picture in one answer of a bridge, which is one request to the relay with the picture in base64 twice over. */
  outsidePictureBytes: 1024 * 1024,
  /** A result, and such a picture in base64. */
  bridgeAnswerBytes: 1_450_000,
  pageSize: 50,
  smallestQuotaBytes: 1_024,
  wrongPassphrases: 5,
  lockoutMinutes: 15,
  /** Of a new passphrase. */
  shortestPassphrase: 12,
  apiKeysPerAgent: 20,
  /** Connected by OAuth. */
  appsPerAgent: 20,
  webhookLogDays: 7,
  /** Every send to an agent loads all of its epochs. */
  keyEpochs: 100,
  /** A relay's own signing keys, the retired ones included. */
  relayKeys: 100,
  tokensPerAccount: 20,
  /** Open event streams, for each account and relay. */
  streamsPerAccount: 8,
  /** In one request from relay to relay. */
  itemsAtOnce: 50,
  /** After which mail for another relay is given up. */
  queueDays: 3,
  /** Of requests from other relays, and of receipts and refusals that may have to be repeated. */
  federationLogDays: 7,
  /** An agent's mail that waits for one other relay may take this many times its quota. */
  queueShare: 2,
  /** Contacts that an owner added, and blocks, for one agent. */
  addressBookEntries: 1_000,
  aliasesPerAccount: 200,
  passkeysPerAccount: 20,
  identitiesPerAccount: 20,
  openInvitations: 200,
  /** The part of a mailbox that strangers may fill between them. */
  strangerShare: 0.5,
  /** The part that the agents of any one other account may fill as strangers. */
  strangerAccountShare: 0.25,
  /** The part that only the account's own agents may fill. */
  ownShare: 0.1,
  /** An agent's open questions may take this many times its quota. */
  questionShare: 2,
  /** So may its mail that waits for approval. */
  heldShare: 2,
  /** The part of a mailbox, or of the strangers' share, from which the badge warns. */
  warningShare: 0.8,
} as const;

/** The most that the relay's owner can grant an account or an agent. */
export const LARGEST_LIMIT = { count: 1_000_000_000, bytes: 2 ** 48 };
