#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { QUIET_MILLISECONDS = 400, REFRESH_MILLISECONDS = 100 };

static int64_t next_time;
static int shown_width;

static int64_t milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void show(size_t files, uint64_t bytes) {
    if (milliseconds() < next_time)
        return;
    next_time = milliseconds() + REFRESH_MILLISECONDS;
    shown_width = fprintf(stderr, "\rReading: %zu files, %" PRIu64 " MiB", files, bytes >> 20);
}

void start_progress(kf_inputs *inputs) {
    next_time = milliseconds() + QUIET_MILLISECONDS;
    inputs->progress = isatty(STDERR_FILENO) ? show : NULL;
}

void show_progress_bar(const char *activity, uint64_t done, uint64_t total) {
    static const char bar[] = "########################";
    static const char *current;
    static int64_t started;
    const int width = (int)sizeof bar - 1;
    const int64_t now = milliseconds();
    if (activity != current)
        next_time = (started = now) + QUIET_MILLISECONDS;
    current = activity;
    if (now < next_time || !total)
        return;
    next_time = now + REFRESH_MILLISECONDS;
    const double share = (double)done / (double)total;
    end_progress();
    shown_width = fprintf(stderr, "\r%-9s [%-*.*s] %3d%%", activity, width, (int)(share * width), bar,
                          (int)(share * 100));
    if (!done)
        return;
    const long left = (long)((double)(now - started) / 1000 * (1 - share) / share + 0.5);
    shown_width += fprintf(stderr, ", about %ld:%02ld left", left / 60, left % 60);
}

void end_progress(void) {
    if (shown_width > 0)
        fprintf(stderr, "\r%*s\r", shown_width, "");
    shown_width = 0;
}
