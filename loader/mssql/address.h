/* Where a server is and who logs in to it: the mssql:// URL, and the password from wherever it is kept. */
#pragma once

#include "loader/db.h"

struct address {
    char *user; /* "" for Kerberos; DOMAIN\name for a domain login */
    char *password;
    char *host;
    char *instance; /* or NULL */
    int port;       /* 0 where the instance's is to be looked up */
    char *database;
};

bool address_parse(const struct destination *destination, struct address *address, struct error *err);
void address_release(struct address *address);
