-- Times in which runs ended whose steps have not been read. A row lies within one hour, and rows may overlap.
CREATE TABLE step_queue (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    cluster smallint NOT NULL,
    first_end bigint NOT NULL,
    last_end bigint NOT NULL,
    runs integer NOT NULL,
    -- When to read it again; null until it has been read once.
    repeat_at timestamptz
);
CREATE INDEX ON step_queue (cluster, last_end);

-- Every run that ended from this instant on has been in the queue.
CREATE TABLE steps_queued (
    cluster smallint PRIMARY KEY,
    since bigint NOT NULL
);
