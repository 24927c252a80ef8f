#include "packages/installed.h"

#include "packages/distribution.h"
#include "packages/frameworks.h"

#include <stdlib.h>
#include <string.h>

/* A distribution to read, for its own requirements (with no extra) or for those of one extra. */
typedef struct visit {
    const kf_distribution *distribution;
    char extra[KF_PYTHON_NAME_SIZE];
} visit;

typedef struct search {
    const kf_python *python;
    kf_distributions all;
    KF_ARRAY(visit) visits;
    kf_installed *found;
} search;

static bool plan_once(search *in, const visit *wanted) {
    for (size_t i = 0; i < in->visits.count; i++)
        if (in->visits.items[i].distribution == wanted->distribution &&
            strcmp(in->visits.items[i].extra, wanted->extra) == 0)
            return true;
    return KF_PUSH(in->visits, *wanted);
}

/* `rest` is what follows the distribution's name, and may start with [extra, extra]. */
static bool plan(search *in, const kf_distribution *distribution, const char *rest) {
    visit wanted = {.distribution = distribution};
    bool planned = plan_once(in, &wanted);
    rest += strspn(rest, " ");
    for (char before = '['; planned && *rest == before; before = ',') {
        rest = kf_python_name_read(rest + 1, wanted.extra);
        rest += strspn(rest, " ");
        planned = plan_once(in, &wanted);
    }
    return planned;
}

static const kf_distribution *named(const search *in, const char *name) {
    for (size_t i = 0; i < in->all.count; i++)
        if (strcmp(in->all.items[i].name, name) == 0)
            return &in->all.items[i];
    return NULL;
}

static kf_status plan_package(search *in, const char *package, kf_error *error) {
    char name[KF_PYTHON_NAME_SIZE];
    const char *rest = kf_python_name_read(package, name);
    if (!*name || (*rest && *rest != '['))
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "'%s' is not a package's name, as torch or jax[cuda13] is",
                       package);
    const kf_distribution *exact = named(in, name);
    bool present = false;
    for (size_t i = 0; i < in->all.count; i++) {
        const kf_distribution *each = &in->all.items[i];
        bool wanted = each == exact;
        if (!exact && each == named(in, each->name))
            KF_TRY(kf_distribution_provides(each, name, &wanted, error));
        if (wanted && !plan(in, each, rest))
            return KF_FAIL_MEMORY(error);
        present |= wanted;
    }
    return present ? KF_OK : kf_words_add_new(&in->found->absent, error, "%s", package);
}

static kf_status follow(search *in, const visit *from, const char *requirement, kf_error *error) {
    char name[KF_PYTHON_NAME_SIZE];
    const char *rest = kf_python_name_read(requirement, name);
    const char *marker = strrchr(rest, ';');
    const kf_words *variables = &in->python->variables;
    const bool always = !marker || kf_marker_holds(marker + 1, variables, "");
    if (*from->extra ? always || !kf_marker_holds(marker + 1, variables, from->extra) : !always)
        return KF_OK;
    const kf_distribution *required = named(in, name);
    if (required)
        return plan(in, required, rest) ? KF_OK : KF_FAIL_MEMORY(error);
    return kf_words_add_new(&in->found->notes, error, "%s requires %.*s, which is not installed.",
                            from->distribution->name, (int)(rest - requirement), requirement);
}

static kf_status make_visit(search *in, visit from, kf_error *error) {
    if (!*from.extra)
        KF_TRY(kf_distribution_list_files(from.distribution, &in->found->paths, &in->found->notes, error));
    for (size_t i = 0; !*from.extra && i < in->all.count; i++) {
        const kf_distribution *each = &in->all.items[i];
        if (kf_is_part_of(each->name, from.distribution->name) && !plan(in, named(in, each->name), ""))
            return KF_FAIL_MEMORY(error);
    }
    kf_words requirements = {0};
    kf_status status = kf_distribution_requirements(from.distribution, &requirements, error);
    for (size_t i = 0; status == KF_OK && i < requirements.count; i++)
        status = follow(in, &from, requirements.items[i], error);
    kf_words_free_owned(&requirements);
    return status;
}

static kf_status run_search(search *in, const kf_words *packages, kf_error *error) {
    for (size_t i = 0; i < in->python->folders.count; i++) {
        KF_TRY(kf_distributions_add(&in->all, in->python->folders.items[i], error));
        KF_TRY(kf_words_add_new(&in->found->folders, error, "%s", in->python->folders.items[i]));
    }
    for (size_t i = 0; i < in->python->variables.count; i++)
        KF_TRY(kf_words_add_new(&in->found->variables, error, "%s", in->python->variables.items[i]));
    for (size_t i = 0; i < packages->count; i++)
        KF_TRY(plan_package(in, packages->items[i], error));
    size_t count = 0;
    for (size_t i = 0; i < in->visits.count; i++) {
        count += !*in->visits.items[i].extra;
        KF_TRY(make_visit(in, in->visits.items[i], error));
    }
    return count ? kf_words_add_new(&in->found->notes, error, "Read %zu installed distribution%s of %s.",
                                    count, count == 1 ? "" : "s", in->python->program)
                 : KF_OK;
}

kf_status kf_installed_find(const kf_python *python, const kf_words *packages, kf_installed *found,
                            kf_error *error) {
    *found = (kf_installed){.python = strdup(python->program)};
    search in = {.python = python, .found = found};
    const kf_status status = found->python ? run_search(&in, packages, error) : KF_FAIL_MEMORY(error);
    kf_distributions_free(&in.all);
    free(in.visits.items);
    return status;
}

kf_status kf_installed_annotate(const kf_installed *found, kf_survey *survey, kf_error *error) {
    kf_text text = {0};
    for (size_t i = 0; i < found->notes.count; i++) {
        kf_text_add_printable(&text, found->notes.items[i]);
        KF_TRY(kf_survey_add_note(survey, &text, error));
    }
    for (size_t i = 0; i < found->absent.count; i++) {
        kf_text_add(&text, "not installed for %s; --python names another Python", found->python);
        kf_file file = {.path = strdup(found->absent.items[i]), .error = kf_text_take(&text)};
        if (!file.path || !file.error || !KF_PUSH(survey->files, file)) {
            kf_file_free(&file, 0);
            return KF_FAIL_MEMORY(error);
        }
    }
    return KF_OK;
}

void kf_installed_free(kf_installed *found) {
    kf_words_free_owned(&found->paths);
    kf_words_free_owned(&found->absent);
    kf_words_free_owned(&found->notes);
    kf_words_free_owned(&found->folders);
    kf_words_free_owned(&found->variables);
    free(found->python);
    *found = (kf_installed){0};
}
