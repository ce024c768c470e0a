/* A drop as a series of members, each a stream of UTF-8: its files, and the data files of its archives. */
#pragma once

#include "common/drop.h"
#include "stage/options.h"

/* What a reading of the whole drop learnt about its bytes. */
struct source_facts {
    bool packed; /* some part is compressed, archived or encrypted, so a cut would have shown */
    int64_t content_size;
    char content_sha256[DIGEST_HEX_SIZE];
    char prefix_sha256[DIGEST_HEX_SIZE]; /* of the first `prefix_size` bytes, if there are more than that */
    char passed_over[512];               /* names in archives that are not data */
};

struct source_request {
    const struct drop *drop;
    const struct stage_options *options;
    bool hash_content;
    int64_t prefix_size;
    _Atomic int64_t *progress; /* if not NULL, follows how many of the drop's bytes are read */
};

struct source;

struct source *source_open(const struct source_request *request);
/* Moves to the next member. Sets `name`, which lasts until the next call, to NULL at the end. */
bool source_next(struct source *source, const char **name, size_t *part, struct error *err);
/* Reads from the current member: 1 to `size` bytes, 0 at its end, or -1. */
ssize_t source_read(struct source *source, void *buffer, size_t size, struct error *err);
void source_describe(const struct source *source, struct source_facts *facts);
void source_close(struct source *source);
