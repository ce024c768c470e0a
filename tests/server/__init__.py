"""A TDS 7.4 server for tests, which translates T-SQL and runs it on PostgreSQL.

    listener ─▶ conversation ─▶ session ─▶ lexer, parse_* ─▶ queries, dml, ddl ─▶ PostgreSQL
                channel, login,            a tree            expressions, functions, casts;
                replies, wire, bulk                          names and types come from catalog

It has no canned answers. What it does not understand, it refuses with error 40517.

Where it differs from SQL Server:
  - Readers see the last committed rows and wait only for DDL, as under READ_COMMITTED_SNAPSHOT.
  - A transaction that has read a table holds off DDL on it until it ends.
  - Collations are ICU's, so emoji never equal ''. Every varchar is in code page 1252.
  - A bulk copy always checks constraints and keeps NULLs.
  - A key that a foreign key refers to is checked row by row, so one statement cannot swap two of its values.
  - Most compile errors show when their statement is reached, not before the batch starts.
  - Definitions in the catalog keep IN and BETWEEN, which SQL Server rewrites.
  - There are no triggers, views, permissions, CTEs or RPC calls.
"""

from .certificates import Certificates
from .listener import TdsServer
from .postgres import Postgres

__all__ = ["Certificates", "Postgres", "TdsServer"]
