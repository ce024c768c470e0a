/* A chunk: whole records of one member, which one thread parses. */
#pragma once

#include "stage/options.h"
#include "stage/vector.h"

struct csv_dialect {
    char delimiter;
    char quote;  /* 0: nothing is quoted */
    char escape; /* 0: quotes are doubled */
    bool spaced; /* a space follows each delimiter */
};

/* One file of a drop, or of an archive in it. */
struct member {
    size_t index, part;
    char *name;
    enum format format;
    bool is_array; /* one JSON array, not JSON lines */
    struct csv_dialect dialect;
    uint16_t *header_fields; /* the field in each position */
    size_t width;
    size_t named_width; /* without the unnamed positions at the end */
    char *heading;      /* what a file of its records must start with; NULL for JSON */
    bool guarded;       /* an export of rejects: see formula_guard.h */
    char *fault;        /* why every record is rejected, or NULL */
};

struct chunk {
    const struct member *member;
    char *bytes; /* padded, and always holding a line end after the last record */
    size_t size, capacity;
    int64_t offset, first_line;
    /* Bit maps of the bytes. `marks` are the ends of JSON records; in a regular CSV chunk they are the ends of
     * fields, and the second quote of each doubled one. */
    uint64_t *line_ends, *marks;
    bool regular;      /* every quote in it is where RFC 4180 puts one */
    bool last;         /* of its member */
    bool unterminated; /* its final line end was not in the file */
};

enum { POSITION_OFFSET_BITS = 44 };

/* A number that tells a record from all others of its drop, and rises in the order of reading. */
static inline int64_t chunk_position(const struct chunk *chunk, size_t at)
{
    return ((int64_t)chunk->member->index << POSITION_OFFSET_BITS) + chunk->offset + (int64_t)at;
}

/* Finds the line of each of a rising series of offsets. */
struct line_counter {
    size_t block;
    int64_t line; /* where that block starts */
};

ALWAYS_INLINE int64_t chunk_line(const struct chunk *chunk, struct line_counter *counter, size_t at)
{
    for (; counter->block < at / VECTOR_BLOCK; counter->block++)
        counter->line += __builtin_popcountll(chunk->line_ends[counter->block]);
    uint64_t before = (UINT64_C(1) << at % VECTOR_BLOCK) - 1;
    return chunk->first_line + counter->line + __builtin_popcountll(chunk->line_ends[counter->block] & before);
}

/* The first mark at or after `at`, or the chunk's size. */
ALWAYS_INLINE size_t chunk_next_mark(const struct chunk *chunk, size_t at)
{
    for (; at < chunk->size; at = (at | (VECTOR_BLOCK - 1)) + 1) {
        uint64_t ahead = chunk->marks[at / VECTOR_BLOCK] >> at % VECTOR_BLOCK;
        if (ahead)
            return at + (size_t)__builtin_ctzll(ahead);
    }
    return chunk->size;
}

/* Where the next line starts, given where one ends. */
ALWAYS_INLINE size_t after_line_end(const char *bytes, size_t at)
{
    return at + 1 + (bytes[at] == '\r' && bytes[at + 1] == '\n');
}
