#include "rewrite/layers/loaded_libraries.h"

#include "doctor/container.h"
#include "loader/gpu_libraries.h"

/* A toolkit's folder is examined too, but that its libraries load each other is no use of them. */
static void note_loaded(kf_pool *pool, const kf_location *location, kf_map *loaded) {
    const kf_tree *tree = location->system.tree;
    kf_environment *environment = kf_environment_read(pool, location, KF_HOST_UNKNOWN);
    kf_environment_link(environment, &(kf_words){0}, KF_VENDOR_NVIDIA);
    for (const kf_use *use = environment->uses.items; use < environment->uses.items + environment->uses.count;
         use++) {
        const kf_linkage_result *linkage = &use->linkage;
        if (use->package->is_vendor ||
            (linkage->entry && kf_cuda_library_named(kf_file_name(linkage->entry->path))))
            continue;
        for (const kf_link *link = linkage->links.items; link < linkage->links.items + linkage->links.count;
             link++) {
            const char *path = link->path ? kf_tree_real_path(pool, tree, link->path) : NULL;
            if (path && kf_cuda_library_named(kf_file_name(path))) {
                kf_map_add(pool, loaded, kf_pool_folder(pool, path));
                kf_map_add(pool, loaded, path);
            }
        }
    }
}

kf_status kf_find_loaded_libraries(kf_pool *pool, const char *path, kf_setup *setup, const kf_words *asked,
                                   kf_loaded_libraries *found, kf_error *error) {
    kf_containers image;
    const kf_doctor_request request = {path, .setups = {setup, 1, 1},
                                       .check.struct_size = sizeof request.check, .image = &image};
    kf_locations locations = {0};
    bool is_image;
    kf_status status = kf_containers_open(pool, path, &image, &is_image, error);
    if (status == KF_OK)
        status = kf_locations_in_image(pool, &request, &locations, error);
    for (size_t i = 0; status == KF_OK && i < locations.count; i++)
        note_loaded(pool, &locations.items[i], &found->loaded);
    for (size_t i = 0; status == KF_OK && locations.count && i < asked->count; i++)
        if (kf_tree_has(locations.items[0].system.tree, asked->items[i]))
            kf_map_add(pool, &found->present, asked->items[i]);
    if (status == KF_OK)
        status = kf_containers_verify(&image, error);
    kf_containers_close(&image);
    return status;
}
