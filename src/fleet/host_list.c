#include "fleet/host_list.h"

#include "base/limits.h"
#include "base/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { MOST_DIGITS = 9 };

/* A name around its last number. `digits` is 0 when it has none to count with. */
typedef struct numbered {
    const char *name, *tail;
    size_t stem, digits;
    long number;
} numbered;

/* One item of a list, and the name that is being made from it. */
typedef struct expansion {
    const char *start, *end;
    kf_host_visitor visit;
    void *context;
    kf_error *error;
    char name[KF_HOST_NAME_SIZE];
} expansion;

kf_status kf_require_few_machines(size_t count, kf_error *error) {
    return count > KF_MAX_FLEET_MACHINES
               ? KF_FAIL(error, KF_ERROR_LIMIT, "there are more than the limit of %d machines",
                         KF_MAX_FLEET_MACHINES)
               : KF_OK;
}

static kf_status refuse_range(const expansion *item) {
    return KF_FAIL(item->error, KF_ERROR_ARGUMENT, "'%.*s' is not a range of hosts such as node[01-04,07]",
                   (int)KF_MIN(item->end - item->start, KF_HOST_NAME_SIZE), item->start);
}

static kf_status refuse_long_name(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_LIMIT, "a host's name has at most %d bytes", KF_HOST_NAME_SIZE - 1);
}

static bool skip_digits(const char **text, long *number) {
    const size_t size = strspn(*text, DIGITS);
    if (!size || size > MOST_DIGITS)
        return false;
    *number = strtol(*text, NULL, 10);
    *text += size;
    return true;
}

/* The name has `size` bytes so far, and the item goes on at `rest`. */
static kf_status expand(expansion *item, size_t size, const char *rest) {
    const char *open = memchr(rest, '[', (size_t)(item->end - rest));
    const size_t plain = (size_t)((open ? open : item->end) - rest);
    if (size + plain >= sizeof item->name)
        return refuse_long_name(item->error);
    memcpy(item->name + size, rest, plain);
    item->name[size += plain] = '\0';
    if (!open)
        return item->visit(item->context, item->name, item->error);
    const char *close = open + 1 + strspn(open + 1, DIGITS ",-");
    if (*close != ']')
        return refuse_range(item);
    for (const char *at = open + 1; at <= close; at++) {
        const int width = (int)strspn(at, DIGITS);
        long first;
        if (!skip_digits(&at, &first))
            return refuse_range(item);
        long last = first;
        if ((kf_skip_word(&at, "-") && !skip_digits(&at, &last)) || last < first || !strchr(",]", *at))
            return refuse_range(item);
        for (long number = first; number <= last; number++) {
            const int digits = snprintf(item->name + size, sizeof item->name - size, "%0*ld", width, number);
            KF_TRY(expand(item, size + (size_t)digits, close + 1));
        }
    }
    return KF_OK;
}

kf_status kf_expand_hosts(const char *list, kf_host_visitor visit, void *context, kf_error *error) {
    expansion item = {.end = list, .visit = visit, .context = context, .error = error};
    if (!list[strspn(list, ", ")])
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "'%s' names no host", list);
    while (*(item.start = item.end + strspn(item.end, ", "))) {
        for (item.end = item.start; *(item.end += strcspn(item.end, ",[")) == '[';)
            item.end += strcspn(item.end, "]");
        KF_TRY(expand(&item, 0, item.start));
    }
    return KF_OK;
}

static numbered split(const char *name, bool number_must_end_it) {
    size_t end = strlen(name);
    while (!number_must_end_it && end && !kf_is_digit(name[end - 1]))
        end--;
    size_t stem = end;
    while (stem && kf_is_digit(name[stem - 1]))
        stem--;
    const size_t digits = end - stem <= MOST_DIGITS ? end - stem : 0;
    return (numbered){name, name + end, stem, digits, digits ? strtol(name + stem, NULL, 10) : 0};
}

static bool are_siblings(numbered a, numbered b) {
    return a.digits && b.digits && a.stem == b.stem && memcmp(a.name, b.name, a.stem) == 0 &&
           strcmp(a.tail, b.tail) == 0;
}

/* Whether a range from `first`, padded as that is, spells `next` after `last`. */
static bool continues(numbered first, numbered last, numbered next) {
    return next.number == last.number + 1 &&
           (next.digits == first.digits || (next.digits > first.digits && next.name[next.stem] != '0'));
}

static void add_ranges(kf_text *text, const char *const *names, size_t count, bool for_slurm) {
    for (size_t i = 0; i < count;) {
        const numbered first = split(names[i], for_slurm);
        numbered last = first;
        kf_text_add(text, "%s%.*s", i ? "," : "", (int)first.digits, first.name + first.stem);
        while (++i < count && continues(first, last, split(names[i], for_slurm)))
            last = split(names[i], for_slurm);
        if (last.name != first.name)
            kf_text_add(text, "-%.*s", (int)last.digits, last.name + last.stem);
    }
}

void kf_text_add_host_list(kf_text *text, const kf_words *hosts, bool for_slurm) {
    kf_text list = {0};
    for (size_t first = 0, end; first < hosts->count; first = end) {
        const numbered head = split(hosts->items[first], for_slurm);
        for (end = first + 1; end < hosts->count && are_siblings(head, split(hosts->items[end], for_slurm));)
            end++;
        kf_text_add(&list, "%s", first == 0 ? "" : for_slurm ? "," : ", ");
        if (end - first == 1) {
            kf_text_add(&list, "%s", head.name);
            continue;
        }
        kf_text_add(&list, "%.*s[", (int)head.stem, head.name);
        add_ranges(&list, hosts->items + first, end - first, for_slurm);
        kf_text_add(&list, "]%s", head.tail);
    }
    kf_text_add_printable(text, kf_text_string(&list));
    kf_text_free(&list);
}
