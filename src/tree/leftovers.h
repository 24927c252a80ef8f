/* The one list of files and folders that must not outlive the process. Any thread may use it. Its lock is
 * held only over system calls, so a thread that runs out of memory never holds it. */
#ifndef KF_TREE_LEFTOVERS_H
#define KF_TREE_LEFTOVERS_H

typedef struct kf_leftover kf_leftover;

/* Makes something new at `path`, and allocates nothing. Gives -1 and sets errno when it fails. */
typedef int kf_maker(const char *path, const void *context);

/* Runs `make` and lists the path, in one step. Gives what `make` gave. `made` may be NULL. */
int kf_leftover_make(const char *path, kf_maker *make, const void *context, kf_leftover **made);

/* Runs `action` either before all leftovers are removed, or never. */
int kf_while_leftovers_stay(const char *path, kf_maker *action, const void *context);

const char *kf_leftover_path(const kf_leftover *leftover);

/* Takes it off the list, and leaves the disk as it is. */
void kf_leftover_forget(kf_leftover *leftover);

/* Removes and forgets a listed folder, and all that is listed below it. */
void kf_remove_leftovers_in(const char *folder);

/* Removes all, and lets no more be made. For a process that is about to end. */
void kf_remove_leftovers(void);

#endif
