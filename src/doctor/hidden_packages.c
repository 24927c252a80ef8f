/* A GPU build that `import` never reaches, since a folder that comes earlier has a module of its name. */
#include "doctor/checks.h"

#include <string.h>

static bool is_within(const kf_examination *exam, const char *path, const char *folder) {
    const char *outer = kf_pool_join(exam->pool, kf_real_path_in(exam, folder), "");
    return strncmp(kf_pool_join(exam->pool, kf_real_path_in(exam, path), ""), outer, strlen(outer)) == 0;
}

/* NULL unless PYTHONPATH lists the folder. */
static const kf_step *off_python_path(const kf_examination *exam, const char *folder) {
    const char *separator = exam->inventory.is_windows ? ";" : ":";
    const kf_words entries = kf_pool_split(exam->pool, kf_setting(exam, "PYTHONPATH"), separator);
    kf_text kept = {0};
    bool is_listed = false;
    for (size_t i = 0; i < entries.count; i++)
        if (strcmp(kf_real_path_in(exam, entries.items[i]), kf_real_path_in(exam, folder)) == 0)
            is_listed = true;
        else
            kf_text_add(&kept, "%s%s", kept.size ? separator : "", entries.items[i]);
    const char *value = kf_pool_take(exam->pool, &kept);
    return !is_listed ? NULL
           : *value   ? kf_step_to_set(exam->pool, "PYTHONPATH", value)
                      : kf_step_for(exam->pool, KF_STEP_UNSET, "PYTHONPATH");
}

/* Whether it is where `pip install --user` puts packages. */
static bool is_users_site(const kf_examination *exam, const char *folder) {
    const char *base = kf_setting(exam, "PYTHONUSERBASE");
    const char *home = kf_setting(exam, exam->inventory.is_windows ? "APPDATA" : "HOME");
    if (base && *base)
        return is_within(exam, folder, kf_pool_join(exam->pool, base, "lib"));
    return home && *home &&
           is_within(exam, folder,
                     kf_pool_join(exam->pool, home, exam->inventory.is_windows ? "Python" : ".local/lib"));
}

static kf_cure cure_for(kf_examination *exam, const kf_package *package) {
    kf_pool *pool = exam->pool;
    const kf_hiding *hiding = &package->hiding;
    const kf_step *shorter_path = off_python_path(exam, hiding->folder);
    if (shorter_path)
        return (kf_cure){kf_compose(pool,
                                    "Take %s out of PYTHONPATH, here and in the shell's start-up files.",
                                    hiding->folder),
                         shorter_path};
    if (is_users_site(exam, hiding->folder) && !is_users_site(exam, package->site))
        return (kf_cure){
            "Tell Python to leave out the packages in your home folder, which come before the environment's.",
            kf_step_to_set(pool, "PYTHONNOUSERSITE", "1")};
    /* An installer removes by name, and only from the environment's own folder. */
    const kf_package *owner = hiding->owner;
    const bool is_removable = owner && !owner->conda_name && strcmp(owner->name, package->name) != 0 &&
                              strcmp(owner->site, package->site) == 0;
    return is_removable ? (kf_cure){kf_compose(pool, "Remove %s.", owner->title),
                                    kf_step_for(pool, KF_STEP_UNINSTALL, owner->title)}
                        : (kf_cure){"Remove or rename that copy.", NULL};
}

void kf_check_import(kf_examination *exam, kf_examined *examined) {
    kf_pool *pool = exam->pool;
    const kf_package *package = examined->package;
    for (size_t i = 0; !package->hiding.path && i < examined->package->parts.count; i++)
        package = examined->package->parts.items[i];
    const kf_hiding *hiding = &package->hiding;
    if (!hiding->path)
        return;
    const char *whose = hiding->owner ? kf_compose(pool, ", of %s,", kf_label_of(pool, hiding->owner)) : "";
    kf_add_finding(exam, examined,
                   (kf_finding){KF_FINDING_SHADOWED_PACKAGE, true,
                                kf_compose(pool, "import %s gets %s%s in place of this build.",
                                           hiding->module, hiding->path, whose),
                                .cure = cure_for(exam, package)});
}
