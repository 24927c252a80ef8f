/* kernfit: will this GPU binary run on that GPU and driver? status.h states the conventions. */
#ifndef KERNFIT_KERNFIT_H
#define KERNFIT_KERNFIT_H

#include <kernfit/binary.h>
#include <kernfit/load.h>
#include <kernfit/machine.h>
#include <kernfit/startup.h>
#include <kernfit/status.h>
#include <kernfit/target.h>
#include <kernfit/verdict.h>
#include <kernfit/version.h>

#endif
