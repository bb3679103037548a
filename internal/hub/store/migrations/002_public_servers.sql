-- The digest of the configuration that a member has marked public. Every server starts out withheld from visitors.
ALTER TABLE servers ADD COLUMN public_digest TEXT NOT NULL DEFAULT '';

-- A site-wide name is free again once its playbook is deleted.
DELETE FROM site_names WHERE playbook_id NOT IN (SELECT id FROM playbooks);
