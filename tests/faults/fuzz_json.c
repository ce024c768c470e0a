/* Fuzzes JSON records and manifests, and holds the JSON fast path equal to yajl. */
#include "stage/json_records.h"
#include "tests/faults/fuzzing.h"
#include "watcher/manifest.h"

static void compare_parsers(const struct chunk *chunk, struct fields *fields)
{
    struct json_records records = {json_object_new(fields), chunk, 0, false};
    struct json_object *library = json_object_new(fields);
    json_object_reserve(records.object, chunk->size);
    json_object_reserve(library, chunk->size);
    for (struct record ours; json_records_next(&records, &ours);) {
        if (ours.fault)
            continue;
        struct record theirs = {0};
        json_parse_by_library(library, chunk->bytes + ours.start, chunk->bytes + ours.end, &theirs);
        REQUIRE(!theirs.fault && library->count == records.object->count);
        for (size_t i = 0; i < library->count; i++)
            fuzzing_compare_cells(&ours.cells[library->used[i]], &library->cells[library->used[i]]);
    }
    json_object_free(records.object);
    json_object_free(library);
}

static void check_and_release(struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->promises->len; i++) {
        g_autofree char *path = g_strconcat("/inbox/", g_array_index(manifest->promises, struct promise, i).path, NULL);
        g_autofree char *resolved = g_canonicalize_filename(path, "/");
        REQUIRE(strcmp(path, resolved) == 0);
    }
    manifest_release(manifest);
}

static void read_as_manifest(const char *text)
{
    struct manifest manifest;
    char hex[DIGEST_HEX_SIZE];
    manifest_parse(text, &manifest, &(struct error){0});
    check_and_release(&manifest);
    manifest_parse_checksums(text, &manifest);
    check_and_release(&manifest);
    REQUIRE(!manifest_find_hash(text, 64, hex) || strlen(hex) == 64);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *declared[] = {"a:money", "b:datetimeoffset(3)", "c:varbinary(4)", "d:float", "e:bit", NULL};
    if (!size)
        return 0;
    struct stage_options options = fuzzing_options(FORMAT_JSONL);
    options.nested_arrays = data[0] & 1 ? NESTED_ARRAYS_KEEP : NESTED_ARRAYS_REJECT;
    options.column = data[0] & 8 ? declared : NULL;
    options.round = data[0] & 16;
    fuzzing_read(data + 1, size - 1, &options, compare_parsers);
    g_autofree char *text = g_strndup((const char *)data + 1, size - 1);
    read_as_manifest(text);
    return 0;
}
