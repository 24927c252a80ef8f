/* What srun, pdsh, clush and the like put before a line, or above several. */
#ifndef KF_FLEET_PREFIX_H
#define KF_FLEET_PREFIX_H

#include "fleet/host_list.h"

typedef struct kf_prefix {
    char host[KF_HOST_NAME_SIZE], task[12]; /* each may be empty */
    bool from_launcher;                     /* the launcher itself speaks, perhaps about `host` */
} kf_prefix;

/* Reads "3: ", "node01: ", both, or the start of a launcher's message, and gives the rest of the line.
 * With `may_be_list`, "a,b[1-2]: " is a prefix too, and not two cells. */
const char *kf_read_prefix(const char *line, bool may_be_list, kf_prefix *prefix);

/* Reads the banner that stands above the lines of some hosts: as clush -b, dshbak, Ansible or pssh write it,
 * or a shell loop's "=== node01 ===". Gives the banner's end, or NULL when none starts at `line`. */
const char *kf_read_banner(const char *line, kf_text *hosts);

#endif
