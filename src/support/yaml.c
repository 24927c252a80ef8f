#include "support/documents.h"

#include "base/error.h"
#include "support/memory.h"

#include <string.h>
#include <yaml.h>

enum { DEEPEST = 64 };

typedef struct builder {
    json_t *open[DEEPEST]; /* the first is a list that holds the documents */
    json_t *keys[DEEPEST]; /* of each mapping, the key that waits for its value */
    int depth;
} builder;

static void add_value(builder *tree, json_t *value) {
    json_t *parent = tree->open[tree->depth];
    json_t **key = &tree->keys[tree->depth];
    if (json_is_array(parent)) {
        json_array_append_new(parent, value);
    } else if (!*key) {
        *key = value;
    } else {
        json_object_set_new_nocheck(parent, kf_text_of(*key), value);
        json_decref(*key);
        *key = NULL;
    }
}

/* No lock file has aliases, so they stand for nothing and cannot multiply. False when it nests too deeply. */
static bool take_event(builder *tree, const yaml_event_t *event) {
    if (event->type == YAML_SCALAR_EVENT) {
        add_value(tree, json_string_nocheck((const char *)event->data.scalar.value));
    } else if (event->type == YAML_ALIAS_EVENT) {
        add_value(tree, json_null());
    } else if (event->type == YAML_SEQUENCE_START_EVENT || event->type == YAML_MAPPING_START_EVENT) {
        if (tree->depth + 1 == DEEPEST)
            return false;
        tree->open[++tree->depth] = event->type == YAML_MAPPING_START_EVENT ? json_object() : json_array();
    } else if (event->type == YAML_SEQUENCE_END_EVENT || event->type == YAML_MAPPING_END_EVENT) {
        add_value(tree, tree->open[tree->depth--]);
    }
    return true;
}

kf_status kf_yaml_read(const char *text, json_t **root, kf_error *error) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        kf_out_of_memory();
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    builder tree = {.open = {json_array()}};
    bool is_whole = false;
    for (bool goes_on = true; goes_on;) {
        yaml_event_t event;
        goes_on = yaml_parser_parse(&parser, &event) && take_event(&tree, &event);
        is_whole = goes_on && event.type == YAML_STREAM_END_EVENT;
        goes_on &= !is_whole;
        yaml_event_delete(&event);
    }
    if (parser.error == YAML_MEMORY_ERROR)
        kf_out_of_memory();
    const size_t line = (parser.error ? parser.problem_mark.line : parser.mark.line) + 1;
    yaml_parser_delete(&parser);
    *root = is_whole ? json_incref(json_array_get(tree.open[0], 0)) : NULL;
    for (int i = 0; i <= tree.depth; i++) {
        json_decref(tree.open[i]);
        json_decref(tree.keys[i]);
    }
    return is_whole ? KF_OK : KF_FAIL(error, KF_ERROR_DAMAGED, "line %zu is not valid YAML", line);
}
