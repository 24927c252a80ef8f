// The command's one file of C++, since no TOML library for C is packaged by Debian.
#include "support/documents.h"

#include <charconv>

// Otherwise it reads fractions through streams, whose locales add thousands of relocations to every start.
#ifdef __cpp_lib_to_chars
#define TOML_FLOAT_CHARCONV 1
#endif
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_ENABLE_WINDOWS_COMPAT 0
#define TOML_MAX_NESTED_VALUES 64
// Some of its assertions fail on malformed text, which it then reports in the usual way.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <cstdio>
#include <cstring>

extern "C" [[noreturn]] void kf_out_of_memory(void);

static json_t *converted(const toml::node &node) {
    if (const toml::table *table = node.as_table()) {
        json_t *object = json_object();
        for (const auto &[key, value] : *table)
            json_object_set_new_nocheck(object, key.data(), converted(value));
        return object;
    }
    if (const toml::array *list = node.as_array()) {
        json_t *array = json_array();
        for (const toml::node &value : *list)
            json_array_append_new(array, converted(value));
        return array;
    }
    if (const auto *text = node.as_string())
        return json_string_nocheck(text->get().c_str());
    if (const auto *number = node.as_integer())
        return json_integer(number->get());
    return node.is_boolean() ? json_boolean(node.as_boolean()->get()) : json_null();
}

// The library nests a table for each dot of a key, without a limit, and then recurses over them.
static unsigned line_with_too_many_dots(const char *text) {
    enum { MOST_DOTS = 4096 };
    unsigned line = 1;
    for (unsigned dots = 0; (text = std::strpbrk(text, ".\n")); text++) {
        line += *text == '\n';
        if ((dots = *text == '.' ? dots + 1 : 0) > MOST_DOTS)
            return line;
    }
    return 0;
}

static kf_status refuse(unsigned line, kf_error *error) {
    if (error) {
        error->status = KF_ERROR_DAMAGED;
        std::snprintf(error->message, sizeof error->message, "line %u is not valid TOML", line);
    }
    return KF_ERROR_DAMAGED;
}

kf_status kf_toml_read(const char *text, json_t **root, kf_error *error) {
    *root = nullptr;
    std::set_new_handler(kf_out_of_memory);
    if (const unsigned line = line_with_too_many_dots(text))
        return refuse(line, error);
    const toml::parse_result result = toml::parse(std::string_view(text));
    if (!result)
        return refuse(result.error().source().begin.line, error);
    *root = converted(result.table());
    return KF_OK;
}
