-- Times are ISO 8601 text in UTC, which sorts. Lists and objects are JSON text. Flags are 0 or 1.
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE users (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, password_hash TEXT NOT NULL, created_at TEXT NOT NULL);

-- Sessions, and links that work once. Only their hashes are kept.
CREATE TABLE tickets (hash TEXT PRIMARY KEY, kind TEXT NOT NULL, subject TEXT NOT NULL, expires_at TEXT NOT NULL);
CREATE INDEX tickets_by_subject ON tickets (subject, kind);

CREATE TABLE playbooks (
  id TEXT PRIMARY KEY, guid TEXT NOT NULL UNIQUE, user_id TEXT NOT NULL REFERENCES users, visibility TEXT NOT NULL, revision BIGINT NOT NULL,
  name TEXT NOT NULL, description TEXT NOT NULL, tags TEXT NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL,
  persona_name TEXT NOT NULL, persona_system_prompt TEXT NOT NULL, persona_metadata TEXT NOT NULL, config TEXT NOT NULL, instructions TEXT NOT NULL);
CREATE INDEX playbooks_by_user ON playbooks (user_id);

CREATE TABLE editors (playbook_id TEXT NOT NULL REFERENCES playbooks ON DELETE CASCADE, user_id TEXT NOT NULL REFERENCES users, PRIMARY KEY (playbook_id, user_id));
CREATE INDEX editors_by_user ON editors (user_id);

CREATE TABLE stars (playbook_id TEXT NOT NULL REFERENCES playbooks ON DELETE CASCADE, user_id TEXT NOT NULL REFERENCES users, PRIMARY KEY (playbook_id, user_id));

-- A key without a playbook is its user's, for all that the user can reach.
CREATE TABLE api_keys (
  id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, user_id TEXT NOT NULL REFERENCES users, playbook_id TEXT REFERENCES playbooks ON DELETE CASCADE,
  name TEXT NOT NULL, key_prefix TEXT NOT NULL, permissions TEXT NOT NULL, expires_at TEXT NOT NULL, created_at TEXT NOT NULL);
CREATE INDEX api_keys_by_user ON api_keys (user_id);

CREATE TABLE skills (
  id TEXT PRIMARY KEY, playbook_id TEXT NOT NULL REFERENCES playbooks ON DELETE CASCADE, name TEXT NOT NULL, description TEXT NOT NULL, licence TEXT NOT NULL,
  priority BIGINT NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL, files TEXT NOT NULL, content TEXT NOT NULL, UNIQUE (playbook_id, name));

CREATE TABLE skill_versions (
  id TEXT PRIMARY KEY, skill_id TEXT NOT NULL REFERENCES skills ON DELETE CASCADE, number BIGINT NOT NULL, name TEXT NOT NULL, description TEXT NOT NULL,
  created_at TEXT NOT NULL, files TEXT NOT NULL, content TEXT NOT NULL, UNIQUE (skill_id, number));

-- The content of a skill's files, shared among its versions.
CREATE TABLE blobs (skill_id TEXT NOT NULL REFERENCES skills ON DELETE CASCADE, digest TEXT NOT NULL, data {{BYTES}} NOT NULL, PRIMARY KEY (skill_id, digest));

-- A site-wide name stays with the user who first published it, even once their playbook is gone.
CREATE TABLE site_names (name TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users, playbook_id TEXT NOT NULL);

CREATE TABLE servers (
  id TEXT PRIMARY KEY, playbook_id TEXT NOT NULL REFERENCES playbooks ON DELETE CASCADE, name TEXT NOT NULL, description TEXT NOT NULL, transport_type TEXT NOT NULL,
  transport_config TEXT NOT NULL, tools TEXT NOT NULL, resources TEXT NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL, UNIQUE (playbook_id, name));

-- Snapshots outlive their playbook.
CREATE TABLE snapshots (
  id TEXT PRIMARY KEY, playbook_guid TEXT NOT NULL, number BIGINT NOT NULL, playbook_name TEXT NOT NULL, user_id TEXT NOT NULL REFERENCES users, revision BIGINT NOT NULL,
  digest TEXT NOT NULL, file_count BIGINT NOT NULL, size_bytes BIGINT NOT NULL, created_at TEXT NOT NULL, snapshot TEXT NOT NULL, UNIQUE (playbook_guid, number));

-- An entry's earlier versions are rows too, with a history_id.
CREATE TABLE memories (
  seq {{SERIAL}}, id TEXT NOT NULL, history_id TEXT NOT NULL, playbook_id TEXT NOT NULL REFERENCES playbooks ON DELETE CASCADE, key TEXT NOT NULL,
  tier TEXT NOT NULL, priority BIGINT NOT NULL, parent_key TEXT NOT NULL, memory_type TEXT NOT NULL, status TEXT NOT NULL, is_archived BIGINT NOT NULL,
  memory_at TEXT NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL, tags TEXT NOT NULL, description TEXT NOT NULL, summary TEXT NOT NULL,
  metadata TEXT NOT NULL, value TEXT NOT NULL, search_text TEXT NOT NULL, UNIQUE (playbook_id, key, history_id));
CREATE INDEX memories_by_time ON memories (playbook_id, memory_at, seq);
CREATE INDEX memories_by_parent ON memories (playbook_id, parent_key);
CREATE INDEX memories_by_tier ON memories (playbook_id, tier, priority, memory_at);

{{if postgres}}
CREATE EXTENSION IF NOT EXISTS pg_trgm;
CREATE INDEX memory_search ON memories USING gin (search_text gin_trgm_ops) WITH (gin_pending_list_limit = 256);
{{else}}
CREATE VIRTUAL TABLE memory_search USING fts5 (search_text, content = memories, content_rowid = seq, tokenize = 'trigram case_sensitive 1', detail = none);
CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
  INSERT INTO memory_search (rowid, search_text) VALUES (new.seq, new.search_text);
END;
CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
  INSERT INTO memory_search (memory_search, rowid, search_text) VALUES ('delete', old.seq, old.search_text);
END;
CREATE TRIGGER memory_changed AFTER UPDATE OF search_text ON memories WHEN new.search_text <> old.search_text BEGIN
  INSERT INTO memory_search (memory_search, rowid, search_text) VALUES ('delete', old.seq, old.search_text);
  INSERT INTO memory_search (rowid, search_text) VALUES (new.seq, new.search_text);
END;
{{end}}

CREATE TABLE runs (
  id TEXT PRIMARY KEY, playbook_id TEXT NOT NULL REFERENCES playbooks ON DELETE CASCADE, name TEXT NOT NULL, status TEXT NOT NULL, context TEXT NOT NULL,
  created_at TEXT NOT NULL, updated_at TEXT NOT NULL);
CREATE INDEX runs_by_playbook ON runs (playbook_id);

CREATE TABLE canvases (
  id TEXT PRIMARY KEY, run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, playbook_id TEXT NOT NULL, slug TEXT NOT NULL, name TEXT NOT NULL, version BIGINT NOT NULL,
  created_at TEXT NOT NULL, updated_at TEXT NOT NULL, metadata TEXT NOT NULL, locks TEXT NOT NULL, content TEXT NOT NULL, UNIQUE (run_id, slug));
CREATE INDEX canvases_by_playbook ON canvases (playbook_id);

CREATE TABLE secrets (
  id TEXT PRIMARY KEY, playbook_id TEXT NOT NULL REFERENCES playbooks ON DELETE CASCADE, name TEXT NOT NULL, description TEXT NOT NULL, category TEXT NOT NULL,
  allowed_hosts TEXT NOT NULL, allow_api_key_reveal BIGINT NOT NULL, expires_at TEXT NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL,
  sealed {{BYTES}} NOT NULL, UNIQUE (playbook_id, name));

CREATE TABLE audit (
  playbook_id TEXT NOT NULL REFERENCES playbooks ON DELETE CASCADE, number BIGINT NOT NULL, operation TEXT NOT NULL, status TEXT NOT NULL, target TEXT NOT NULL,
  secret_name TEXT NOT NULL, actor_type TEXT NOT NULL, actor_id TEXT NOT NULL, created_at TEXT NOT NULL, previous_hash TEXT NOT NULL, hash TEXT NOT NULL,
  PRIMARY KEY (playbook_id, number));
