/* Writes the program's own JSON, and reads it back. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <yajl/yajl_gen.h>
#include <yajl/yajl_tree.h>

typedef struct yajl_gen_t json_writer;
typedef struct yajl_val_s json_tree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_writer, yajl_gen_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tree, yajl_tree_free)

/* Starts a document that is one object. In the calls below, `key` is NULL for an element of an array. */
json_writer *json_begin(bool indented);
void json_put_text(json_writer *writer, const char *key, const char *text);
void json_put_number(json_writer *writer, const char *key, int64_t number);
void json_put_bool(json_writer *writer, const char *key, bool value);
void json_begin_array(json_writer *writer, const char *key);
/* Closes the document. The text has no final line end unless indented, and lasts as long as the writer. */
const char *json_end(json_writer *writer);

/* A member of `object` if it has the type asked for; else NULL, or `fallback`. */
json_tree *json_get(json_tree *object, const char *key, yajl_type type);
const char *json_get_text(json_tree *object, const char *key);
int64_t json_get_number(json_tree *object, const char *key, int64_t fallback);
