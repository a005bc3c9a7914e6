-- A role to put SQL consumers in. `dga db grant-reader` runs this, then grants SELECT on each published table and view;
-- upgrades keep those grants current.
DO $$
BEGIN
    IF to_regrole('dga_reader') IS NULL THEN
        CREATE ROLE dga_reader NOLOGIN;
    END IF;
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO dga_reader', current_database());
    EXECUTE format('GRANT USAGE ON SCHEMA %I TO dga_reader', current_schema());
END
$$;
