CREATE TABLE threads (
    id          TEXT PRIMARY KEY,
    workspace   TEXT NOT NULL,
    title       TEXT NOT NULL,
    forked_from TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    updated_at  INTEGER NOT NULL,
    last_seq    INTEGER NOT NULL,
    leaf        TEXT NOT NULL, -- the entry that the conversation ends at
    state       BLOB NOT NULL,
    parent      TEXT NOT NULL -- the thread whose task call made this one, or ''
);

-- The log, as the bytes that clients receive.
CREATE TABLE events (
    thread_id TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    data      BLOB NOT NULL,
    PRIMARY KEY (thread_id, seq)
);

-- The history tree. A root's parent is ''.
CREATE TABLE entries (
    thread_id TEXT NOT NULL,
    id        TEXT NOT NULL,
    parent    TEXT NOT NULL,
    kind      TEXT NOT NULL,
    data      BLOB NOT NULL,
    PRIMARY KEY (thread_id, id)
);

-- Each version of a thread's request prefix. The last one is in force.
CREATE TABLE epochs (
    thread_id TEXT NOT NULL,
    data      BLOB NOT NULL
);
CREATE INDEX epochs_by_thread ON epochs (thread_id);

-- The points that undo and redo return to. epochs counts the thread's epochs at the time.
CREATE TABLE marks (
    thread_id TEXT NOT NULL,
    id        TEXT NOT NULL,
    epochs    INTEGER NOT NULL,
    data      BLOB NOT NULL,
    PRIMARY KEY (thread_id, id)
) WITHOUT ROWID;

-- Every accepted op. pending holds the op until it has been acted on.
CREATE TABLE ops (
    thread_id  TEXT NOT NULL,
    session_id TEXT NOT NULL,
    op_id      TEXT NOT NULL,
    hash       BLOB NOT NULL,
    pending    BLOB,
    PRIMARY KEY (thread_id, session_id, op_id)
);

CREATE TABLE images (
    hash TEXT PRIMARY KEY,
    data BLOB NOT NULL
);

CREATE TABLE image_uses (
    thread_id TEXT NOT NULL,
    hash      TEXT NOT NULL,
    PRIMARY KEY (thread_id, hash)
) WITHOUT ROWID;

CREATE TABLE keys (
    scope TEXT NOT NULL,
    owner TEXT NOT NULL,
    key   TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (scope, owner, key)
) WITHOUT ROWID;
