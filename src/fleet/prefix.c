#include "fleet/prefix.h"

#include "target/words.h"

#include <string.h>

enum { SHORTEST_RULE = 15 };

/* Steps over "WORD: ", and copies the word. */
static bool skip_label(const char **text, bool may_be_list, char word[KF_HOST_NAME_SIZE]) {
    const char *start = *text + strspn(*text, " \t");
    size_t size = 0;
    for (bool in_range = false; size < KF_HOST_NAME_SIZE - 1 && start[size]; size++) {
        const char c = kf_lower(start[size]);
        in_range = c == '[' || (in_range && c != ']');
        if (!kf_is_digit(c) && !(c >= 'a' && c <= 'z') && !strchr("._-@[]", c) &&
            !((in_range || may_be_list) && c == ','))
            break;
    }
    if (!size || *start == '[' || start[size] != ':' || !strchr(" \t\n{", start[size + 1]))
        return false;
    memcpy(word, start, size);
    word[size] = '\0';
    *text = start + size + 1;
    *text += strspn(*text, " ");
    return true;
}

static bool is_slurm(const char *word) {
    return strcmp(word, "srun") == 0 || strcmp(word, "salloc") == 0 || strncmp(word, "slurmstepd", 10) == 0;
}

static bool is_record_or_nothing(const char *rest) {
    return strchr("{\n", *rest) || rest[strcspn(rest, ",\n")] == ',';
}

const char *kf_read_prefix(const char *line, bool may_be_list, kf_prefix *prefix) {
    char *word = prefix->host;
    *prefix = (kf_prefix){0};
    if (!skip_label(&line, may_be_list, word))
        return line;
    const size_t digits = strspn(word, "0123456789");
    if (!word[digits] && digits < sizeof prefix->task) {
        const size_t zeros = KF_MIN(strspn(word, "0"), digits - 1);
        memcpy(prefix->task, word + zeros, digits - zeros);
        *word = '\0';
        const char *rest = line;
        /* After a task's number, "bash: " or "Warning: " is no host: a host stands before a record. */
        if (skip_label(&rest, false, word) && (is_slurm(word) || is_record_or_nothing(rest)))
            line = rest;
        else
            *word = '\0';
    }
    const bool slurm = is_slurm(word);
    if (!slurm && strncmp(word, "pdsh@", 5) != 0 && strcmp(word, "clush") != 0)
        return line;
    prefix->from_launcher = true;
    kf_skip_word(&line, "error: ");
    /* Of Slurm's messages, only "node01: task 0: ..." is about a host. */
    if (!skip_label(&line, true, word) || (slurm && strncmp(line, "task", 4) != 0))
        *word = '\0';
    return line;
}

const char *kf_read_banner(const char *line, kf_text *hosts) {
    const size_t rule = strspn(line, "-");
    if (rule < SHORTEST_RULE || line[rule] != '\n')
        return NULL;
    const char *list = line + rule + 1;
    const size_t size = strcspn(list, " \n");
    const char *end = list + size + strspn(list + size, " (0123456789)");
    if (!size || *end != '\n' || strspn(end + 1, "-") != rule)
        return NULL;
    hosts->size = 0;
    kf_text_add_bytes(hosts, list, size);
    return end + 1 + rule;
}
