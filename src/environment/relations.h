/* How the projects of an inventory depend on one another, and which of them a person chose to install. */
#ifndef KF_ENVIRONMENT_RELATIONS_H
#define KF_ENVIRONMENT_RELATIONS_H

#include "environment/inventory.h"

/* Connects requirements and plug-ins to their projects. Call it once, after the last addition. */
void kf_inventory_connect(kf_inventory *inventory);

/* `project` first, then its parts and all that they require. */
kf_projects kf_projects_used_by(const kf_inventory *inventory, kf_project *project);

bool kf_projects_include(const kf_projects *projects, const kf_project *project);

/* The files of a project and of its parts. */
kf_assets kf_assets_of(const kf_inventory *inventory, const kf_project *project);

/* Whether it or one of its parts has device code, or links with a GPU library. */
bool kf_has_gpu_files(const kf_inventory *inventory, const kf_project *project);

/* The frameworks, and on each path down from a project that nothing requires, the first one with GPU files.
 * A vendor's libraries count only when there is nothing else, since uninstalling a framework leaves them
 * behind. With `roots`, the paths start from those projects. Each comes after the ones that it uses. */
kf_projects kf_projects_chosen(const kf_inventory *inventory, const kf_projects *roots);

/* The projects that a name stands for: a distribution's, a framework's, or the one that imports it. */
kf_projects kf_projects_called(const kf_inventory *inventory, const char *spelling);

#endif
