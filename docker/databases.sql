-- Run once, by psql, when the PostgreSQL volume is new. The platform's role is no superuser.
\getenv password DGA_PASSWORD
CREATE ROLE dga LOGIN CREATEROLE PASSWORD :'password';
CREATE DATABASE warehouse OWNER dga;
CREATE DATABASE dagster OWNER dga;
REVOKE CONNECT ON DATABASE warehouse, dagster FROM PUBLIC;
