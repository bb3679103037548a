CREATE TABLE projection_agents (agent_id, sort_order, agent_json);
INSERT INTO projection_agents VALUES ('a1', 0, '{"name": "Ledger", "title": "Accounts", "description": "Keeps the books."}');
CREATE TABLE projection_agent_memories (agent_id, text, created_at);
INSERT INTO projection_agent_memories VALUES ('a1', 'Invoices go out on the first.', 1);
CREATE TABLE projection_agent_routines (agent_id, routine_id, name, instruction, active, timezone);
INSERT INTO projection_agent_routines VALUES ('a1', 'r1', 'check', 'Check.', 1, 'UTC'), ('a1', 'r2', 'poll', 'Poll.', 0, 'UTC'),
  ('a1', 'r3', 'odd', 'Odd.', 1, 'UTC'), ('a1', 'r4', 'close', 'Close.', 1, 'UTC'), ('a1', 'r5', 'custom', 'Custom.', 1, 'UTC');
CREATE TABLE projection_routine_triggers (routine_id, schedule_json);
INSERT INTO projection_routine_triggers VALUES ('r1', '{"kind": "weekdays", "time": "09:15"}'),
  ('r2', '{"kind": "interval", "amount": 15, "unit": "minutes", "anchorAt": "2027-01-01T10:20:00Z"}'),
  ('r3', '{"kind": "interval", "amount": 7, "unit": "minutes", "anchorAt": "2027-01-01T10:20:00Z"}'),
  ('r4', '{"kind": "advanced", "months": [3], "days": {"kind": "days-of-month", "days": [1, 15]}, "time": {"kind": "at-time", "time": "18:00"}}'),
  ('r5', '{"kind": "custom", "expression": "5/10 * * * *"}');
CREATE TABLE projection_mcp_servers (name, enabled, position, transport, url, command, args_json, working_directory, env_json, headers_json, env_passthrough_json);
INSERT INTO projection_mcp_servers VALUES ('books', 0, 0, 'stdio', NULL, 'books-mcp', '["--ro"]', NULL, '[{"key": "API_TOKEN", "value": "<<CANARY>>"}]', '[]', '["LANG"]');
