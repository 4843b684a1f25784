/* A libenv library for tests. Each slot adds up its "add" actions, and is paid the sum of its
 * "push" actions. An episode ends when the total reaches the option "goal".
 *
 * Like gym3's sample library, it reads the actions only when it is observed.
 */
#include <string.h>

#include "libenv.h"

#ifndef VERSION
#define VERSION LIBENV_VERSION
#endif

struct counter {
    int num, goal, flaw;
    bool has_action;
    struct libenv_options options;
    struct libenv_buffers *buffers;
};

enum { SOUND, REFUSES, LOW_OF_ONE, REAL_OF_INTS, TOO_MANY_AXES, SAME_NAME };

static int open_count;

static const struct libenv_option *find(struct libenv_options options, const char *name) {
    for (int i = 0; i < options.count; i++)
        if (strcmp(options.items[i].name, name) == 0) return &options.items[i];
    return NULL;
}

static int int_option(struct libenv_options options, const char *name, int fallback) {
    const struct libenv_option *option = find(options, name);
    return option ? *(int32_t *)option->data : fallback;
}

int libenv_version(void) { return VERSION; }

libenv_env *libenv_make(int num, const struct libenv_options options) {
    int flaw = int_option(options, "flaw", SOUND);
    if (flaw == REFUSES) return NULL;
    struct counter *env = malloc(sizeof *env);
    *env = (struct counter){num, int_option(options, "goal", 5), flaw, false, options, NULL};
    open_count++;
    return env;
}

#define DISCRETE LIBENV_SCALAR_TYPE_DISCRETE
#define REAL LIBENV_SCALAR_TYPE_REAL

int libenv_get_tensortypes(
    libenv_env *handle, enum libenv_space_name space, struct libenv_tensortype *out) {
    struct counter *env = handle;
    /* Out of alphabetical order, so that a loader which sorts them is caught. */
    struct libenv_tensortype all[3][2] = {
        {{"total", DISCRETE, LIBENV_DTYPE_INT32, {0}, 0, {0}, {.int32 = env->goal - 1}},
         {"rgb", DISCRETE, LIBENV_DTYPE_UINT8, {2, 4, 3}, 3, {0}, {.uint8 = 255}}},
        {{"push", REAL, LIBENV_DTYPE_FLOAT32, {2}, 1, {0}, {0}},
         {"add", DISCRETE, LIBENV_DTYPE_UINT8, {0}, 0, {0}, {.uint8 = 2}}},
        {{"steps", DISCRETE, LIBENV_DTYPE_INT32, {0}, 0, {0}, {.int32 = INT32_MAX}},
         {"pushed", REAL, LIBENV_DTYPE_FLOAT32, {2}, 1, {0}, {0}}},
    };
    struct libenv_tensortype *total = &all[0][0];
    if (env->flaw == LOW_OF_ONE) total->low.int32 = 1;
    if (env->flaw == REAL_OF_INTS) total->scalar_type = REAL;
    if (env->flaw == TOO_MANY_AXES) total->ndim = LIBENV_MAX_NDIM + 1;
    if (env->flaw == SAME_NAME) strcpy(total->name, "rgb");
    if (space == LIBENV_SPACE_INFO && find(env->options, "no_info")) return 0;
    if (out) memcpy(out, all[space - 1], sizeof all[0]);
    return 2;
}

void libenv_set_buffers(libenv_env *handle, struct libenv_buffers *buffers) {
    struct counter *env = handle;
    env->buffers = buffers;
    memset(buffers->first, 1, env->num);
}

void libenv_act(libenv_env *handle) { ((struct counter *)handle)->has_action = true; }

void libenv_observe(libenv_env *handle) {
    struct counter *env = handle;
    struct libenv_buffers *buffers = env->buffers;
    for (int slot = 0; env->has_action && slot < env->num; slot++) {
        int second = env->num + slot;
        int32_t *total = buffers->ob[slot];
        float *push = buffers->ac[slot];
        *total += *(uint8_t *)buffers->ac[second];
        buffers->first[slot] = *total >= env->goal;
        if (buffers->first[slot]) *total = 0;
        buffers->rew[slot] = push[0] + push[1];
        memset(buffers->ob[second], 10 * *total + slot, 2 * 4 * 3);
        if (find(env->options, "no_info")) continue;
        ++*(int32_t *)buffers->info[slot];
        memcpy(buffers->info[second], push, 2 * sizeof *push);
    }
    env->has_action = false;
}

void libenv_close(libenv_env *handle) {
    free(handle);
    open_count--;
}

LIBENV_API int count_open(libenv_env *handle) { return handle ? open_count : -1; }

LIBENV_API const struct libenv_option *get_option(libenv_env *handle, const char *name) {
    return find(((struct counter *)handle)->options, name);
}

LIBENV_API bool is_aligned(libenv_env *handle) {
    struct counter *env = handle;
    struct libenv_buffers *b = env->buffers;
    void *starts[] = {b->rew, b->first, b->ob[0], b->ob[env->num], b->ac[0], b->info[env->num]};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if ((uintptr_t)starts[i] % 64) return false;
    return true;
}
