CREATE TABLE cron_jobs (job_id TEXT, name TEXT, enabled INTEGER, agent_id TEXT, job_json TEXT);
INSERT INTO cron_jobs VALUES
  ('1', 'standup', 1, 'main', '{"id": "1", "schedule": {"kind": "cron", "expr": "0 30 7 * * 1-5", "tz": "Europe/Lisbon"}, "payload": {"kind": "agentTurn", "message": "Plan the day with <<CANARY>>."}}'),
  ('2', 'backup', 1, NULL, '{"id": "2", "schedule": {"kind": "every", "everyMs": 3600000}, "payload": {"kind": "command", "argv": ["backup.sh", "<<CANARY>>"]}}');
CREATE TABLE exec_approvals_config (config_key TEXT, raw_json TEXT);
INSERT INTO exec_approvals_config VALUES ('current',
  '{"socket": {"token": "<<CANARY>>"}, "agents": {"main": {"allowlist": [{"pattern": "python3", "argPattern": "^safe\\.py$"}, {"pattern": "rg", "argPattern": "sha256:argv:00"}]}}}');
CREATE TABLE channel_pairing_allow_entries (channel_key TEXT, account_id TEXT, entry TEXT);
INSERT INTO channel_pairing_allow_entries VALUES ('telegram', 'default', '33');
CREATE TABLE config_machine_state (state_key TEXT, value_json TEXT);
INSERT INTO config_machine_state VALUES ('authProfiles.store', '{"profiles": {"deepseek:default": {"type": "api_key", "provider": "deepseek", "key": "<<CANARY>>"}}}');
CREATE TABLE secret_store_entries (name TEXT, value TEXT, deleted_at_ms INTEGER);
INSERT INTO secret_store_entries VALUES ('TELEGRAM', '<<CANARY>>', NULL);
