-- The digest of the configuration that a member has marked public. Every server starts out withheld from visitors.
ALTER TABLE servers ADD COLUMN public_digest TEXT NOT NULL DEFAULT '';
