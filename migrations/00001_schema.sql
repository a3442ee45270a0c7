-- +goose Up

-- Values from clusters are JSON in bytea columns: jsonb refuses NUL and respells numbers.

CREATE TABLE cluster (
    name            text PRIMARY KEY,
    -- The uid of kube-system, so that another cluster is never taken for this one.
    uid             text,
    -- Null until the first scan has finished.
    recording_since timestamptz
);

CREATE TABLE kind (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    cluster    text NOT NULL REFERENCES cluster,
    api_group  text NOT NULL,
    name       text NOT NULL,
    version    text NOT NULL,
    plural     text NOT NULL,
    namespaced boolean NOT NULL,
    -- Where the watch resumes: every event up to here has been judged.
    position   text NOT NULL DEFAULT '',
    -- Why the kind cannot be read. Its resources are unknown until this is empty.
    problem    text NOT NULL DEFAULT '',
    -- Null until the kind has been listed once.
    checked_at timestamptz,
    UNIQUE (cluster, api_group, name)
);

CREATE TABLE resource (
    id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind_id          bigint NOT NULL REFERENCES kind,
    namespace        text NOT NULL,
    name             text NOT NULL,
    -- RBAC names have no limit and index entries do: of a long name, name holds a digest.
    long_name        text,
    target           text NOT NULL DEFAULT 'cluster' CONSTRAINT known_target CHECK (target IN ('cluster', 's3')),
    -- The version last judged, and its digest; null while the object does not exist.
    resource_version text NOT NULL DEFAULT '',
    digest           bytea,
    -- The fold of the log up to head, under the policy with this fingerprint.
    state            bytea NOT NULL DEFAULT '{}',
    head             integer NOT NULL DEFAULT 0,
    policy           text NOT NULL DEFAULT '',
    revision         integer NOT NULL DEFAULT 0,
    -- Null for a resource that is retired or left out.
    status           text CONSTRAINT known_status CHECK (status IN ('in-sync', 'drifted', 'converging', 'unknown')),
    baseline         boolean NOT NULL DEFAULT false,
    checked_at       timestamptz NOT NULL DEFAULT now(),
    -- A decision that is writing to the target parks the resource until it ends.
    running          bytea,
    running_until    timestamptz,
    UNIQUE (kind_id, namespace, name, target)
);
CREATE INDEX resource_running ON resource (running_until) WHERE running_until IS NOT NULL;

CREATE TABLE change (
    resource_id bigint NOT NULL REFERENCES resource,
    seq         integer NOT NULL,
    at          timestamptz NOT NULL,
    body        bytea NOT NULL,
    -- The entry without its values, for timelines.
    summary     bytea NOT NULL,
    PRIMARY KEY (resource_id, seq)
);

CREATE TABLE revision (
    resource_id bigint NOT NULL REFERENCES resource,
    number      integer NOT NULL,
    seq         integer NOT NULL,
    at          timestamptz NOT NULL,
    -- Intent as a delta from reality at seq, which is mostly nothing.
    delta       bytea NOT NULL,
    PRIMARY KEY (resource_id, number)
);

CREATE TABLE drift (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    resource_id    bigint NOT NULL REFERENCES resource,
    version        bigint NOT NULL,
    state          text NOT NULL CONSTRAINT known_state
                   CHECK (state IN ('open', 'snoozed', 'accepted', 'reverted', 'adopted', 'undone', 'dismissed')),
    change         text NOT NULL CONSTRAINT known_change CHECK (change IN ('modified', 'deleted', 'unmanaged', 'ownership')),
    fields         bytea NOT NULL,
    actors         text[] NOT NULL,
    pre_existing   boolean NOT NULL,
    source_pending boolean NOT NULL,
    acknowledged   boolean NOT NULL,
    first_seq      integer NOT NULL,
    last_seq       integer NOT NULL,
    previous_id    bigint REFERENCES drift,
    cause_id       bigint REFERENCES drift,
    opened_at      timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    closed_at      timestamptz,
    wakes_at       timestamptz,
    CONSTRAINT closed_unless_live CHECK ((closed_at IS NULL) = (state IN ('open', 'snoozed')))
);
CREATE UNIQUE INDEX drift_one_live ON drift (resource_id) WHERE closed_at IS NULL;
CREATE INDEX drift_by_resource ON drift (resource_id, id);
CREATE INDEX drift_by_state ON drift (state, id);
CREATE INDEX drift_by_cause ON drift (cause_id) WHERE cause_id IS NOT NULL;
CREATE INDEX drift_waking ON drift (wakes_at) WHERE wakes_at IS NOT NULL;

CREATE TABLE decision (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    drift_id bigint NOT NULL REFERENCES drift,
    version  bigint NOT NULL,
    action   text NOT NULL CONSTRAINT known_action CHECK (action IN ('accept', 'revert', 'snooze', 'acknowledge', 'reapply')),
    username text NOT NULL,
    reason   text NOT NULL,
    places   bytea NOT NULL,
    until    timestamptz,
    at       timestamptz NOT NULL
);
CREATE INDEX decision_by_drift ON decision (drift_id);

CREATE TABLE decision_outcome (
    decision_id bigint PRIMARY KEY REFERENCES decision,
    outcome     text NOT NULL CONSTRAINT known_outcome CHECK (outcome IN ('verified', 'failed')),
    detail      text NOT NULL,
    at          timestamptz NOT NULL DEFAULT now()
);

-- +goose StatementBegin
CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON decision FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON decision_outcome FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite();

-- Admissions that wait for the watch to show that they were stored.
CREATE TABLE candidate (
    id          text PRIMARY KEY,
    cluster     text NOT NULL,
    api_group   text NOT NULL,
    plural      text NOT NULL,
    namespace   text NOT NULL,
    name        text NOT NULL,
    long_name   text,
    body        bytea NOT NULL,
    inserted_at timestamptz NOT NULL DEFAULT now(),
    -- When to look at it again, if no event has spent it.
    review_at   timestamptz NOT NULL DEFAULT now() + interval '200 milliseconds'
);
CREATE INDEX candidate_by_resource ON candidate (cluster, api_group, plural, namespace, name);
CREATE INDEX candidate_by_review ON candidate (review_at);

CREATE TABLE sealed_value (
    resource_id bigint NOT NULL REFERENCES resource,
    hash        text NOT NULL,
    sealed      bytea NOT NULL,
    PRIMARY KEY (resource_id, hash)
);

-- The keys that stored hashes were made with.
CREATE TABLE key_in_use (
    id text PRIMARY KEY
);

-- Service accounts that were seen writing a kind's status.
CREATE TABLE operator (
    kind_id  bigint NOT NULL REFERENCES kind,
    username text NOT NULL,
    PRIMARY KEY (kind_id, username)
);

-- Users that were seen writing in the manner of a deploy, to propose as authors.
CREATE TABLE deployer (
    kind_id   bigint NOT NULL REFERENCES kind,
    namespace text NOT NULL,
    username  text NOT NULL,
    PRIMARY KEY (kind_id, namespace, username)
);

-- Periods in which admissions were heard and not kept.
CREATE TABLE gap (
    cluster    text NOT NULL,
    cause      text NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at   timestamptz NOT NULL,
    dropped    bigint NOT NULL,
    PRIMARY KEY (cluster, cause, started_at)
);

CREATE TABLE session (
    -- A hash of the cookie, and the credentials sealed.
    id         bytea PRIMARY KEY,
    sealed     bytea NOT NULL,
    expires_at timestamptz NOT NULL
);
