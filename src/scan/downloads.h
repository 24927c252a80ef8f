/* What a user downloads, and what each target costs there. */
#ifndef KF_SCAN_DOWNLOADS_H
#define KF_SCAN_DOWNLOADS_H

#include "scan/walk.h"
#include "support/workers.h"

/* Sets `download_bytes` in the file's targets. For a packed file, that is an estimate from samples of their
 * images, deflated as in a wheel. */
kf_status kf_estimate_download(kf_workers *workers, const kf_binary *binary, unsigned fewest_samples,
                               kf_file *file, kf_error *error);

/* Fills the survey's downloads from the files that were walked, and gives each of its files one. */
void kf_list_downloads(const kf_walk *walk, kf_survey *survey);

#endif
